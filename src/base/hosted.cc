#include "base/hosted.h"

namespace jebena {
namespace {
thread_local int hosted_depth = 0;
}  // namespace

Hosted::Hosted() { ++hosted_depth; }
Hosted::~Hosted() { --hosted_depth; }
bool Hosted::Now() { return hosted_depth > 0; }

}  // namespace jebena
