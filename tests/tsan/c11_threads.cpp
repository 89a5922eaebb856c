// Lets librdkafka run under ThreadSanitizer. Linked into that build alone.
//
// librdkafka uses C11 threads, which glibc implements without calling the POSIX functions that
// the sanitizer intercepts: such a thread crashes at its first allocation, and such a lock orders
// nothing. These definitions take the place of glibc's, whose types have the POSIX layouts.

#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <cstdint>
#include <memory>

namespace {

int to_c11_status(int error) {
  switch (error) {
    case 0: return thrd_success;
    case ETIMEDOUT: return thrd_timedout;
    default: return thrd_error;
  }
}

pthread_mutex_t* as_posix(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* as_posix(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

struct ThreadStart {
  thrd_start_t function;
  void* argument;
};

void* run_thread(void* owned_start) {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(owned_start));
  return reinterpret_cast<void*>(static_cast<intptr_t>(start->function(start->argument)));
}

}  // namespace

extern "C" {

int thrd_create(thrd_t* thread, thrd_start_t function, void* argument) {
  auto* start = new ThreadStart{function, argument};
  const int error = pthread_create(thread, nullptr, run_thread, start);
  if (error != 0) delete start;
  return to_c11_status(error);
}

int thrd_join(thrd_t thread, int* result) {
  void* returned = nullptr;
  const int error = pthread_join(thread, &returned);
  if (result != nullptr) *result = static_cast<int>(reinterpret_cast<intptr_t>(returned));
  return to_c11_status(error);
}

void call_once(once_flag* flag, void (*function)()) {
  pthread_once(reinterpret_cast<pthread_once_t*>(flag), function);
}

// glibc's mtx_init and cnd_init serve as they are: the sanitizer learns of a lock at its first use.

int mtx_lock(mtx_t* mutex) { return to_c11_status(pthread_mutex_lock(as_posix(mutex))); }
int mtx_unlock(mtx_t* mutex) { return to_c11_status(pthread_mutex_unlock(as_posix(mutex))); }
void mtx_destroy(mtx_t* mutex) { pthread_mutex_destroy(as_posix(mutex)); }

int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return to_c11_status(pthread_cond_wait(as_posix(condition), as_posix(mutex)));
}

int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* deadline) {
  return to_c11_status(pthread_cond_timedwait(as_posix(condition), as_posix(mutex), deadline));
}

/// librdkafka and libzmq are not instrumented, so the sanitizer sees their calls to memcpy and
/// free, but not the atomic counters that order them. Nor is the order of their locks ours to
/// judge.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
const char* __tsan_default_suppressions() {
  return "called_from_lib:librdkafka.so\n"
         "called_from_lib:libzmq.so\n"
         "deadlock:librdkafka.so\n";
}

}  // extern "C"
