#include "platform/job.hpp"

#include <pthread.h>
#include <sched.h>

#include <future>
#include <thread>

#include "platform/memory.hpp"

namespace softspan {
namespace {

constexpr std::chrono::milliseconds report_interval{100};
constexpr int max_threads = 1024;

struct Cancelled : std::exception {};

// A thread's exception state is allocated on first use, which must not be when memory has run out.
void prepare_to_throw() {
  [[maybe_unused]] const volatile int unwinding = std::uncaught_exceptions();
}

// After a pause Linux queues a new thread behind its maker, where it waits for milliseconds while
// other processors idle. Barring that processor for a moment moves it.
void move_elsewhere([[maybe_unused]] std::thread& thread) {
#ifdef __GLIBC__
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(here, &others);
  if (pthread_setaffinity_np(thread.native_handle(), sizeof others, &others) == 0)
    pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
#endif
}

}  // namespace

struct Job::Call {
  const Run* run = nullptr;
  std::thread::id caller = std::this_thread::get_id();
  std::chrono::steady_clock::time_point reported = std::chrono::steady_clock::now();
  const char* stage = "working";
  std::atomic<double> done{0};
  std::atomic<bool> cancelled{false};
};

Job::Job(const Run& run)
    : call_(std::make_shared<Call>()),
      threads_(std::min(run.threads, max_threads)),
      outermost_(true) {
  prepare_to_throw();
  require(run.threads >= 1, "threads must be at least 1, not ", run.threads);
  call_->run = &run;
}

void Job::stage(const char* name) const {
  if (!outermost_) return;
  call_->stage = name;
  call_->done = 0;
}

void Job::poll() const {
  if (call_ == nullptr || !call_->run->progress) return;
  if (call_->cancelled) throw Cancelled();
  if (std::this_thread::get_id() != call_->caller) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - call_->reported < report_interval) return;
  call_->reported = now;
  try {
    call_->run->progress(call_->stage, call_->done);
  } catch (...) {
    call_->cancelled = true;
    throw;
  }
}

void Job::advance(Index item, Index count) const {
  if (outermost_) call_->done = real(item) / real(count);
  poll();
}

// Threads are joined per call: a pool that outlives it hangs in the child of a fork.
void Job::spread(Index count, int workers,
                 const std::function<void(Index, int, const Job&)>& body) const {
  const Job inner(*this, threads_ / workers, false);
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

  std::vector<std::pair<std::thread, std::future<void>>> helpers;
  helpers.reserve(workers);
  std::mutex placing;  // a thread must not end while it is being moved
  for (int worker = 1; worker < workers && !address_space_is_short(); ++worker) {
    try {
      std::packaged_task<void()> task([&, worker] {
        work(worker);
        const std::lock_guard placed(placing);
      });
      std::future<void> done = task.get_future();
      const std::lock_guard lock(placing);
      move_elsewhere(helpers.emplace_back(std::thread(std::move(task)), std::move(done)).first);
    } catch (const std::exception&) {
      break;  // the system has no more threads to give; those started share the items
    }
  }
  work(0);
  for (auto& [thread, done] : helpers) {
    while (done.wait_for(report_interval) != std::future_status::ready)
      attempt(count, [&] { poll(); });
    thread.join();
  }
  if (failure) std::rethrow_exception(failure);
  if (call_->cancelled) throw Cancelled();
}

}  // namespace softspan
