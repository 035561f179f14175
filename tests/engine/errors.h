// Checks of what is thrown.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <string>

#include "engine/error.h"

namespace acerlab::test {

/// Whether `action` throws an Error whose message is one line that holds each of the parts.
template <class Error = TensorError>
::testing::AssertionResult refuses(const std::function<void()>& action,
                                   std::initializer_list<std::string> parts) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = error.what();
    if (message.find('\n') != std::string::npos)
      return ::testing::AssertionFailure() << "several lines: " << message;
    for (const std::string& part : parts) {
      if (message.find(part) == std::string::npos) {
        return ::testing::AssertionFailure() << "no \"" << part << "\" in: " << message;
      }
    }
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace acerlab::test
