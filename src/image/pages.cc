#include "image/pages.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "data/sentences.h"
#include "data/xml.h"

namespace jebena {
namespace {

// "1,2 3,4" or "1 2 3 4".
std::vector<Page::Point> PointsOf(std::string text) {
  std::ranges::replace(text, ',', ' ');
  const std::vector<std::string> numbers = SplitWords(text);
  if (numbers.size() % 2 != 0) Fail("an outline has half a point");
  std::vector<Page::Point> points;
  for (size_t i = 0; i < numbers.size(); i += 2)
    points.push_back({Parse<double>(numbers[i]), Parse<double>(numbers[i + 1])});
  return points;
}

// Of several readings, that with the lowest index is the main one.
std::string MainReading(pugi::xml_node node) {
  pugi::xml_node main;
  for (const pugi::xml_node reading : node.children("TextEquiv")) {
    if (!main || reading.attribute("index").as_int() < main.attribute("index").as_int()) main = reading;
  }
  return TidyTranscript(main.child("Unicode").text().get());
}

Page::Line LineOfPage(pugi::xml_node node) {
  Page::Line line{node.attribute("id").value(), MainReading(node),
                  PointsOf(node.child("Coords").attribute("points").value())};
  for (const pugi::xml_node point : node.child("Coords").children("Point"))
    line.outline.push_back({point.attribute("x").as_double(), point.attribute("y").as_double()});
  if (!line.text.empty()) return line;
  for (const pugi::xml_node word : node.children("Word")) line.text += " " + MainReading(word);
  return line;
}

Page::Line LineOfAlto(pugi::xml_node node) {
  Page::Line line{node.attribute("ID").value(), "",
                  PointsOf(node.child("Shape").child("Polygon").attribute("POINTS").value())};
  for (const pugi::xml_node part : node.children()) {
    const std::string_view kind = part.name();
    if (kind == "String" || kind == "HYP")
      line.text += (kind == "HYP" ? "" : " ") + std::string(part.attribute("CONTENT").value());
  }
  if (!line.outline.empty()) return line;
  const double left = node.attribute("HPOS").as_double(), top = node.attribute("VPOS").as_double(),
               right = left + node.attribute("WIDTH").as_double(),
               bottom = top + node.attribute("HEIGHT").as_double();
  line.outline = {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
  return line;
}

// The heights at which an upright line crosses the outline, from the top. Between each pair it is inside.
std::vector<double> Crossings(const std::vector<Page::Point>& outline, double x) {
  std::vector<double> heights;
  for (const Page::Point* from = &outline.back(); const Page::Point& to : outline) {
    if ((from->x <= x) != (to.x <= x))
      heights.push_back(from->y + (to.y - from->y) * (x - from->x) / (to.x - from->x));
    from = &to;
  }
  std::ranges::sort(heights);
  return heights;
}

}  // namespace

std::optional<Page> Page::Read(const std::string& file) {
  const pugi::xml_document document = ReadXml(file);
  const pugi::xml_node alto = document.child("alto"), root = alto.empty() ? document.child("PcGts") : alto;
  const pugi::xpath_node_set sheets = root.select_nodes("Page | Layout/Page");
  if (sheets.empty()) return std::nullopt;
  if (sheets.size() > 1) Fail("{} has {} pages; export a file for each", file, sheets.size());
  const pugi::xml_node sheet = sheets[0].node();
  Page page = alto.empty()
                  ? Page{sheet.attribute("imageFilename").value(), sheet.attribute("imageWidth").as_double(),
                         sheet.attribute("imageHeight").as_double()}
                  : Page{alto.select_node("Description/sourceImageInformation/fileName").node().text().get(),
                         sheet.attribute("WIDTH").as_double(), sheet.attribute("HEIGHT").as_double()};
  for (const pugi::xpath_node& found : sheet.select_nodes(".//TextLine")) {
    Line line = InContext(file, [&] { return (alto.empty() ? LineOfPage : LineOfAlto)(found.node()); });
    line.text = TidyTranscript(line.text);
    if (!line.text.empty()) page.lines.push_back(std::move(line));
  }
  return page;
}

Image Page::Cut(const Image& scan, const Line& line) const {
  const bool has_size = width > 0 && height > 0;
  const double scale = has_size ? scan.width() / width : 1;
  if (has_size && !(std::abs(scale * height / scan.height() - 1) < 0.02))
    Fail("the page was marked at {} by {}, and its scan is {} by {}; was that cropped or turned?", width,
         height, scan.width(), scan.height());
  std::vector<Point> outline;
  for (const Point& point : line.outline) outline.push_back({point.x * scale, point.y * scale});
  if (outline.size() < 3 ||
      !std::ranges::all_of(outline, [](Point p) { return std::abs(p.x) + std::abs(p.y) < 1e9; }))
    Fail("it has no outline; compute the polygons of the lines, and export again");
  const auto span = [&](double Point::*along, int size) {
    const auto [low, high] = std::ranges::minmax(outline, {}, along);
    return std::pair(std::clamp(static_cast<int>(std::lround(low.*along)), 0, size),
                     std::clamp(static_cast<int>(std::lround(high.*along)), 0, size));
  };
  const auto [left, right] = span(&Point::x, scan.width());
  const auto [top, bottom] = span(&Point::y, scan.height());
  if (left == right || top == bottom) Fail("its outline holds nothing of the scan");

  Image cut{Matrix(scan.pixels.Rows(left, right - left).Cols(top, bottom - top))};
  std::vector<float> shades(cut.pixels.values().begin(), cut.pixels.values().end());
  const auto paper = shades.begin() + std::ssize(shades) / 2;
  std::ranges::nth_element(shades, paper);
  for (int x = 0; x < cut.width(); ++x) {
    const std::vector<double> heights = Crossings(outline, left + x + 0.5);
    for (int y = 0; y < cut.height(); ++y) {
      if ((std::ranges::lower_bound(heights, top + y + 0.5) - heights.begin()) % 2 == 0)
        cut.pixels(x, y) = *paper;
    }
  }
  return cut;
}

}  // namespace jebena
