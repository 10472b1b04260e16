// Pages with their scans, in PAGE or ALTO XML, as eScriptorium and Transkribus export them.
#pragma once

#include <optional>
#include <vector>

#include "image/image.h"

namespace jebena {

struct Page {
  struct Point {
    double x, y;
  };
  struct Line {
    std::string id, text;
    std::vector<Point> outline;
  };

  // Nothing if the file is XML of another kind. Lines without text are left out.
  static std::optional<Page> Read(const std::string& file);
  // The box around a line, with what lies outside its outline in the shade of the paper. The scan may have
  // been scaled since the page was marked.
  Image Cut(const Image& scan, const Line& line) const;

  std::string scan_name;
  double width = 0, height = 0;  // In the unit of the points; 0 if it does not say, and they are pixels.
  std::vector<Line> lines = {};
};

}  // namespace jebena
