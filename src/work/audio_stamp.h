// Tells when the recordings or images of a data directory have changed, without reading them all.
#pragma once

#include <string>
#include <vector>

namespace jebena {

// The values of its wav.scp or images.scp.
std::vector<std::string> PlacesOfSamples(const std::string& folder);
// The file itself; or those words of a command that are files, and no programs.
std::vector<std::string> FilesNamedBy(const std::string& place);
// Lines with the size and time of each such file. A command that names none is run, and its output hashed.
std::string StampSamples(const std::string& folder);

}  // namespace jebena
