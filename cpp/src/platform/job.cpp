#include "platform/job.hpp"

#include <future>
#include <mutex>

#include "platform/memory.hpp"
#include "support/check.hpp"

namespace softspan {
namespace {

constexpr std::chrono::milliseconds report_interval{100};
constexpr int max_threads = 1024;

struct Cancelled : std::exception {};

// A thread's exception state is allocated on first use, which must not be when memory has run out.
void prepare_to_throw() {
  [[maybe_unused]] const volatile int unwinding = std::uncaught_exceptions();
}

}  // namespace

Call::Call(const Run& run) : run_(run) {
  prepare_to_throw();
  require(run.threads >= 1, "threads must be at least 1, not ", run.threads);
}

Job Call::job() { return {this, std::min(run_.threads, max_threads), true}; }

void Job::stage(const char* name) const {
  if (!outermost_) return;
  call_->stage_ = name;
  call_->done_ = 0;
}

void Job::poll() const {
  if (call_ == nullptr || !call_->run_.progress) return;
  if (call_->cancelled_) throw Cancelled();
  if (std::this_thread::get_id() != call_->caller_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - call_->reported_ < report_interval) return;
  call_->reported_ = now;
  try {
    call_->run_.progress(call_->stage_, call_->done_);
  } catch (...) {
    call_->cancelled_ = true;
    throw;
  }
}

void Job::advance(Index item, Index count) const {
  if (outermost_) call_->done_ = static_cast<double>(item) / static_cast<double>(count);
  poll();
}

// Threads are joined per call: a pool that outlives it hangs in the child of a fork.
void Job::spread(Index count, int workers,
                 const std::function<void(Index, int, const Job&)>& body) const {
  const Job inner(call_, threads_ / workers, false);
  std::atomic<Index> next{0};
  std::mutex guard;
  std::exception_ptr failure;
  Index failed_item = count + 1;

  const auto attempt = [&](Index item, const auto& step) {
    try {
      step();
    } catch (const Cancelled&) {
      next = count;  // the caller's thread holds the exception that cancelled
    } catch (...) {
      next = count;
      const std::lock_guard lock(guard);
      if (item < failed_item) {
        failed_item = item;
        failure = std::current_exception();
      }
    }
  };
  const auto work = [&](int worker) {
    prepare_to_throw();
    for (Index item = next++; item < count; item = next++) {
      attempt(item, [&] {
        advance(item, count);
        body(item, worker, inner);
      });
    }
  };

  std::vector<std::future<void>> helpers;
  helpers.reserve(workers);
  for (int worker = 1; worker < workers && !address_space_is_short(); ++worker) {
    try {
      helpers.push_back(std::async(std::launch::async, work, worker));
    } catch (const std::system_error&) {
      break;  // the system has no more threads to give; those started share the items
    }
  }
  work(0);
  for (auto& helper : helpers) {
    while (helper.wait_for(report_interval) != std::future_status::ready) {
      attempt(count, [&] { poll(); });
    }
  }
  if (failure) std::rethrow_exception(failure);
  if (call_->cancelled_) throw Cancelled();
}

}  // namespace softspan
