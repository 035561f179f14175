// A profile as files to look at.
#pragma once

#include <string>

#include "bench/profile.h"

namespace acerlab::bench {

/// The spans in the Trace Event Format, which Perfetto and chrome://tracing open.
std::string chrome_trace(const Profile& profile, const std::string& title);

/// An SVG that needs no other file: the roofs, and a dot for each kernel or part that does arithmetic.
std::string roofline_picture(const Profile& profile, const Roofline& roofline, const std::string& title);

}  // namespace acerlab::bench
