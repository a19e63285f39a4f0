#pragma once

#include "fulmar/core/error.h"

namespace fulmar {

// A job has given its whole answer, and the answer is no. A door shows it, and then fails.
class FailedCheck : public Error {
 public:
  using Error::Error;
};

}  // namespace fulmar
