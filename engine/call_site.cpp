#include "engine/call_site.h"

#include <utility>

namespace acerlab {
namespace {

thread_local CallSite open_site;
std::string (*line_finder)() = nullptr;

}  // namespace

CallSite CallSite::current() {
  return open_site.line.empty() && line_finder != nullptr ? CallSite{open_site.scope, line_finder()}
                                                          : open_site;
}

void CallSite::find_lines_with(std::string (*finder)()) { line_finder = finder; }

Scope::Scope(const std::string& name)
    : Scope(CallSite{open_site.scope.empty() ? name : open_site.scope + '.' + name, open_site.line}) {}

Scope::Scope(CallSite earlier) : outer_(std::exchange(open_site, std::move(earlier))) {}

Scope::~Scope() { open_site = std::move(outer_); }

}  // namespace acerlab
