// Threads, progress and cancellation for one call.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "softspan/common.hpp"
#include "support/costs.hpp"

namespace softspan {

class Call;

/// The threads that a piece of work may use. Default: one, and no progress reports.
class Job {
 public:
  Job() = default;

  [[nodiscard]] int threads() const { return threads_; }
  /// Names the work that the next loops report.
  void stage(const char* name) const;
  /// Reports progress if it is due, and throws if the call has been cancelled.
  void poll() const;

  /// Calls body(item, worker, job) for each item below `count`. `worker`, below threads(), tells
  /// apart calls that may run at once; `job` is for the item's own loops. `work` estimates one
  /// item's multiplications, so that threads start only where they pay. If items throw, the
  /// earliest one's exception is passed on.
  template <class Body>
  void for_each(Index count, double work, const Body& body) const {
    const double affordable = work * static_cast<double>(count) / cost::thread;
    const auto workers = static_cast<int>(
        std::min(affordable, static_cast<double>(std::min<Index>(threads_, count))));
    if (workers > 1) {
      spread(count, workers, body);
      return;
    }
    const Job inner(call_, threads_, outermost_ && count == 1);
    for (Index item = 0; item < count; ++item) {
      advance(item, count);
      body(item, 0, inner);
    }
  }

  /// Calls body(first, length, worker) for consecutive ranges of at most `step` items.
  template <class Body>
  void for_ranges(Index count, Index step, double work_per_item, const Body& body) const {
    for_each((count + step - 1) / step, work_per_item * static_cast<double>(std::min(step, count)),
             [&](Index range, int worker, const Job&) {
               body(range * step, std::min(step, count - range * step), worker);
             });
  }

 private:
  friend class Call;

  Job(Call* call, int threads, bool outermost)
      : call_(call), threads_(threads), outermost_(outermost) {}
  void advance(Index item, Index count) const;
  void spread(Index count, int workers,
              const std::function<void(Index, int, const Job&)>& body) const;

  Call* call_ = nullptr;
  int threads_ = 1;
  bool outermost_ = false;
};

/// The state behind the jobs of one public call.
class Call {
 public:
  explicit Call(const Run& run);
  [[nodiscard]] Job job();

 private:
  friend class Job;
  const Run& run_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point reported_ = std::chrono::steady_clock::now();
  const char* stage_ = "working";
  std::atomic<double> done_{0};
  std::atomic<bool> cancelled_{false};
};

}  // namespace softspan
