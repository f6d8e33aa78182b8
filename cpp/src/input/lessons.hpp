// The frames that training or calibration takes from each set.
#pragma once

#include "input/set_reader.hpp"

namespace softspan {

/// All of them, or for a costly extractor a few that differ; when teaching, perhaps also turned.
class Lessons {
 public:
  Lessons(const InputSpec& spec, std::vector<InputSet> sets, bool teaching);
  Lessons(const Lessons&) = delete;
  const std::vector<InputSet>& sets() const { return sets_; }

 private:
  std::vector<InputSet> sets_;
  std::vector<std::vector<Frames>> chosen_;
};

}  // namespace softspan
