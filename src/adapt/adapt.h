// A new bundle from an old one, with the same network and another idea of what will be said.
#pragma once

#include "adapt/wishes.h"
#include "bundle/folder.h"

namespace jebena {

void AdaptBundle(const std::string& source, const std::string& target, const AdaptOptions& options);

// These write the files that change.
void AdaptChain(const BundleFolder& bundle, const AdaptOptions& options, BundleWriter& writer);
void AdaptLetters(const BundleFolder& bundle, const AdaptOptions& options, BundleWriter& writer);

}  // namespace jebena
