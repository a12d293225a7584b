// Releases Python's global interpreter lock. Once the interpreter is exiting, Python before 3.14 unwinds any daemon
// thread that asks for the lock, and that aborts the process in a destructor. certa parks such a thread instead.
#pragma once

#include <Python.h>

#include <chrono>
#include <thread>

namespace certa::python {

[[noreturn]] inline void park_until_exit() {
  for (;;) {
    std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

/// The GIL is released for as long as this object lives.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      park_until_exit();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

}  // namespace certa::python
