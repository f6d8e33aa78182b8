// gMSM: Algorithm 2 of Kobayashi, "Generalized Mutual Subspace Based Methods for Image Set
// Classification". Two sets' similarity is s = tr(Theta^2) for the SVD Omega_1 V_1^T V_2 Omega_2 =
// Q_1 Theta Q_2^T (Eq. 14), with the weights Omega of Eq. 15. No set may be all zeros.
#include "methods/gmsm.hpp"

namespace softspan {
namespace {

// Line 3 does not depend on the query, so training has done it: see Subspaces::view.
void algorithm_2(const InputSet* sets, Index count, Request request, Queries& queries,
                 const Head& head, Scores& out, const Job& job) {
  // Line 1: D^T X_t = V_t diag(lambda_t) U_t^T, and Omega_t = diag(w_m(lambda_t)), Eq. 15.
  queries.find_bases(sets, count, request.nearest, job);
  // Lines 2 to 5: s_ti = tr(Theta_ti^2) = |Omega_t V_t^T V_i Omega_i|^2 for each training set,
  // Eq. 14.
  queries.compare(request.scales, out, job);
  // Line 6: k-NN.
  head.score(out);
}

class SubspaceMatcher final : public Matcher {
 public:
  SubspaceMatcher(const Setting& setting, std::shared_ptr<const SubspaceView> view,
                  std::unique_ptr<const Head> head)
      : spec_(setting.spec), shared_(std::move(view)), view_(*shared_), head_(std::move(head)) {
    // A learned head knows only sets like those that it was trained on, and no single frames.
    if (head_->revises())
      plain_ = std::make_unique<SubspaceMatcher>(setting, shared_,
                                                 nearest_neighbors(setting.classes, 1));
  }

  Pooling pools() const override { return Pooling::subspace; }
  const Matcher& for_views() const override { return plain_ ? *plain_ : *this; }
  Scorer scorer() const override {
    return [this, queries = std::make_shared<Queries>(spec_, view_)](
               const InputSet* sets, Index count, Request request, Scores& out, const Job& job) {
      algorithm_2(sets, count, head_->revises() ? Request{0, false} : request, *queries, *head_,
                  out, job);
    };
  }
  std::unique_ptr<WindowScorer> window(Index frames) const override {
    return view_.window(frames, *head_);
  }
  double work(double frames) const override {
    return Encoder::work(view_.embedding, frames) + view_.gallery.work(view_.rank(frames));
  }
  double bytes() const override { return view_.gallery.bytes() + view_.embedding.bytes(); }
  Table<float> projection() const override {
    MatrixOf<float> columns = view_.embedding.rows().transpose();
    if (view_.transform.scale.size() > 0 && columns.size() > 0 && view_.embedding.gamma() == 0)
      columns.array().colwise() *= view_.transform.scale.transpose().cast<float>().array();
    return to_table<float>(columns);
  }
  Table<double> transform(const Frames& frames) const override {
    return view_.embedding.apply(spec_.with(view_.transform), frames);
  }
  double compare(const Frames& first, const Frames& second, const Job& job) const override {
    if (!head_->revises()) return view_.compare(spec_, first, second, job);
    Queries queries(spec_, view_);
    Scores both;
    const std::vector<InputSet> sets = InputSet::list(Sets{first, second});
    queries.find_bases(sets.data(), 2, 0, job);
    queries.compare(false, both, job);
    return head_->compare(both);
  }
  RowVector norms() const override { return head_->revises() ? RowVector() : view_.norms; }
  void describe(Summary& summary) const override {
    summary.m = view_.gallery.bases().m();
    summary.origin = to_vector(view_.transform.origin);
    summary.dimensions = view_.embedding.outputs();
    summary.gamma = view_.embedding.gamma();
  }
  void write(ArchiveWriter& archive) const override {
    archive.add_indices("m", {view_.gallery.bases().m()});
    view_.embedding.write(archive);
    view_.gallery.bases().write(archive);
    if (view_.norms.size() > 0) archive.add("gallery.norms", view_.norms);
    view_.transform.write(archive);
    head_->write(archive);
  }

 private:
  InputSpec spec_;
  std::shared_ptr<const SubspaceView> shared_;
  const SubspaceView& view_;
  std::unique_ptr<const Head> head_;
  std::unique_ptr<const Matcher> plain_;
};

}  // namespace

Trained gmsm(const Setting& setting, SubspaceView view, std::unique_ptr<const Head> head) {
  if (!head) head = nearest_neighbors(setting.classes, setting.options.n_neighbors);
  return std::make_shared<SubspaceMatcher>(setting, std::make_shared<SubspaceView>(std::move(view)),
                                           std::move(head));
}

Trained train_unprojected(const Training& training) {
  return gmsm(training, Subspaces(training, Reads::leading).view());
}

MethodRow gmsm_row() {
  MethodRow row{"gmsm", train_unprojected, read_gmsm<false>,
                subspace_parameters({"weighting", "query_m", "normalize"}, true), 1};
  row.only_matches = true;
  row.defaults.weighting = Weighting::eigenvalue;
  return row;
}

}  // namespace softspan
