// XML files, through pugixml.
#pragma once

#include <pugixml.hpp>
#include <string>

#include "base/error.h"
#include "base/files.h"

namespace jebena {

// Elements lose the prefixes of their namespaces, which differ from one writer to the next.
inline pugi::xml_document ReadXml(const std::string& file) {
  const std::string bytes = ReadFile(file);
  pugi::xml_document document;
  if (const pugi::xml_parse_result result = document.load_buffer(bytes.data(), bytes.size()); !result)
    Fail("{} is not whole XML: {}, at byte {}", file, result.description(), result.offset);
  for (const pugi::xpath_node& found : document.select_nodes("//*[contains(name(), ':')]")) {
    const std::string name = found.node().name();
    found.node().set_name(name.substr(name.find(':') + 1).c_str());
  }
  return document;
}

}  // namespace jebena
