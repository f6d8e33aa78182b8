// What to train. Names and defaults are those of the Python estimators.
#pragma once

#include <map>
#include <optional>

#include "softspan/image_features.hpp"

namespace softspan {

// The table of methods. Each has its row in src/methods/NAME.cpp; the order is only for display.
#define SOFTSPAN_METHODS(X) \
  X(automatic) X(gcmsm) X(cmsm) X(gmsm) X(msm) X(osm) X(dcc) X(gda) X(pss) X(pkss)
/// `automatic` is Python's Auto.
enum class Method : std::uint8_t { SOFTSPAN_METHODS(SOFTSPAN_ENUMERATOR) };

/// Weights on a set's basis vectors: 1 for the first m, and after them 0 (`binary`) or the vector's
/// singular value or eigenvalue over the m-th (Eq. 15).
enum class Weighting : std::uint8_t { binary, singular, eigenvalue };

/// x.y, exp(-gamma |x - y|^2) and (gamma x.y + 1)^degree.
enum class Kernel : std::uint8_t { linear, rbf, poly };

/// What OSM whitens: the sum of the classes' correlation matrices, or of their projectors.
enum class Whitening : std::uint8_t { correlation, projector };

/// PSS's score: the same-class likelihood, or its ratio to the different-class likelihood.
enum class Rule : std::uint8_t { ml, map };

/// Done to frames before a subspace method sees them: nothing, taking off most of their mean, or
/// that and dividing each column by its deviation.
enum class Standardize : std::uint8_t { none, center, scale };

/// What says where the object is in each frame.
enum class Regions : std::uint8_t { none, boxes, masks, both };

/// How much a class's mistakes count. Classes that are not listed have weight 1.
struct ClassWeight {
  bool balanced = false;  ///< each class counts alike, however few its sets
  std::map<Label, double> weights;
};

/// An unset value is chosen from the method and the data; docs/methods.md gives the rules. A method
/// ignores the options that it has no use for.
struct Options {
  Method method = Method::gcmsm;
  std::optional<ImageFeatures> features;
  /// What every later image needs. Training reads this and `colour` off its images, so set them
  /// only for rows that were extracted before.
  std::optional<Regions> regions;
  std::optional<bool> colour;  ///< the images were in colour, so a depth map is refused
  /// What white was in the training images' pixel features, 1 or 255; later images are brought to
  /// that. Training sets it for the methods that depend on the scale.
  std::optional<double> white;

  std::optional<int> m;                ///< basis vectors of full weight
  std::optional<Weighting> weighting;  ///< gMSM, gCMSM, GDA
  int n_neighbors = 1;                 ///< gallery sets that vote; not PSS or PKSS

  double epsilon = 0.1;       ///< gCMSM: class vectors of squared norm up to this are cut
  std::optional<double> tau;  ///< CMSM, gCMSM: directions of eigenvalue from this up are cut
  bool mono = false;          ///< CMSM, gCMSM: learn from one pooled set a class

  std::optional<Kernel> kernel;  ///< MSM, gMSM, CMSM, gCMSM (unset: none); PKSS (unset: RBF)
  std::optional<double> gamma;
  int degree = 2;
  int n_landmarks = 1024;  ///< training frames that span a kernel's feature space, at most

  std::optional<Whitening> whitening;    ///< OSM
  std::optional<double> regularization;  ///< OSM, DCC, GDA; Auto: on the subspace view
  std::optional<int> n_components;  ///< DCC: reduced dimension. PSS, PKSS: principal directions
  int n_iterations = 10;            ///< DCC
  Rule rule = Rule::ml;             ///< PSS
  int max_pairs = 256;              ///< PKSS: same-class differences sampled, at most
  std::uint32_t random_state = 0;   ///< seeds the choice of landmarks and pairs

  /// CMSM, gCMSM, OSM: m in the learned space. With `m` set, this and the next five are the
  /// papers' unless they are set too.
  std::optional<int> match_m;
  std::optional<int> query_m;  ///< MSM, gMSM, GDA: m for a query's own basis
  /// Decide by similarities over the root of each training set's similarity to itself.
  std::optional<bool> normalize;
  std::optional<Standardize> standardize;
  std::optional<bool> whiten;  ///< CMSM, gCMSM: weaken shared directions, instead of the cut at tau
  /// gCMSM: a class with more basis vectors is learned from about this many of them. 0: from all.
  std::optional<int> class_vectors;

  std::optional<bool> drop_strays;  ///< PSS, PKSS: learn without frames far from all the others
  bool probability = false;  ///< fit class probabilities by cross-validation; Auto always has them
  int lags = 0;              ///< Auto: earlier frames, three apart, to stack beside each
  std::optional<ClassWeight> class_weight;  ///< Auto

  /// Free UTF-8 text that is saved with the model.
  std::map<std::string, std::string> notes;
};

}  // namespace softspan
