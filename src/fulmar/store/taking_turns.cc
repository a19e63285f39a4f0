#include "fulmar/store/taking_turns.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace fulmar {
namespace {

constexpr int kLongestPauseMs = 10;
constexpr int kAttemptsBeforeNote = 2'000 / kLongestPauseMs;
constexpr int kAttemptsInMinute = 60'000 / kLongestPauseMs;

thread_local Progress* current_listener = nullptr;

}  // namespace

PatientTurns::PatientTurns(Progress& progress)
    : outer_(std::exchange(current_listener, &progress)) {}

PatientTurns::~PatientTurns() { current_listener = outer_; }

Progress* PatientTurns::listener() { return current_listener; }

int wait_for_turn(void* listener, int attempts) {
  std::this_thread::sleep_for(std::chrono::milliseconds(std::min(1 + attempts, kLongestPauseMs)));
  auto* progress = static_cast<Progress*>(listener);
  if (progress == nullptr) return attempts < kAttemptsInMinute ? 1 : 0;
  if (attempts == kAttemptsBeforeNote) {
    progress->note("Waiting for another program that is using the dataset");
  }
  // A job that is stopping still waits a moment, to store what it has done.
  return !progress->cancelled() || attempts < kAttemptsBeforeNote ? 1 : 0;
}

}  // namespace fulmar
