#include "layers/settings.h"

#include <fmt/format.h>

#include "base/overloaded.h"

namespace jebena {
namespace {

bool IsInRange(const Setting& setting) {
  const auto within = [&](double number) { return number >= setting.least && number <= setting.most; };
  return std::visit(
      Overloaded{[&](int number) { return within(number); }, [&](float number) { return within(number); },
                 [](const auto&) { return true; }},
      setting.value);
}

}  // namespace

std::string Setting::Text() const {
  return std::visit(
      Overloaded{[](const std::vector<int>& list) { return fmt::format("{}", fmt::join(list, ",")); },
                 [](const auto& one) { return fmt::format("{}", one); }},
      value);
}

size_t Settings::Place(std::string_view name) const {
  const size_t place = std::ranges::find(all, name, &Setting::name) - all.begin();
  JEBENA_CHECK(place < all.size());
  return place;
}

void Settings::Take(ConfigLine& line) {
  for (Setting& setting : all) {
    std::visit(
        Overloaded{[&](std::vector<int>& list) { list = ParseIntList(line.Need<std::string>(setting.name)); },
                   [&]<class T>(T& value) {
                     IsInRange(setting) ? line.Update(setting.name, value)
                                        : static_cast<void>(value = line.Need<T>(setting.name));
                   }},
        setting.value);
  }
  Check();
}

void Settings::Check() const {
  for (const Setting& setting : all) {
    if (IsInRange(setting)) continue;
    const bool is_whole = std::holds_alternative<int>(setting.value);
    Fail("its {} is {}, but must be {}", setting.name, setting.Text(),
         setting.range ? setting.range
         : is_whole    ? fmt::format("from {} to {}", setting.least, setting.most)
                       : "finite");
  }
}

}  // namespace jebena
