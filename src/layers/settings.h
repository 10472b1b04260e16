// The settings of a component. Its type lists them once, for configs, files and descriptions alike.
#pragma once

#include <algorithm>
#include <cfloat>
#include <variant>

#include "layers/config_line.h"

namespace jebena {

constexpr int kLargestDim = 1 << 20;

struct Setting {
  using Value = std::variant<int, float, bool, std::string, std::vector<int>>;
  enum Use {
    kStored,
    kSinceVersion2,  // Of the files.
    kForInit,        // It shapes the first weights, and is then forgotten.
  };

  // A whole number that starts outside its range must be given.
  static Setting Int(const char* name, int usual, int least, int most = kLargestDim) {
    return {name, usual, 1.0 * least, 1.0 * most};
  }
  static Setting Dim(const char* name) { return Int(name, 0, 1); }
  static Setting Positive(const char* name, float usual) {
    return {name, usual, FLT_MIN, FLT_MAX, "positive"};
  }
  static Setting Share(const char* name, float usual) { return {name, usual, 0, 1, "from 0 to 1"}; }
  static Setting Proportion(const char* name, float usual) {
    return {name, usual, 0, 1 - FLT_EPSILON / 2, "at least 0, and below 1"};
  }
  Setting Used(Use how) const { return {name, value, least, most, range, how}; }

  std::string Text() const;

  const char* name;
  Value value;
  double least = -DBL_MAX, most = DBL_MAX;
  const char* range = nullptr;  // In words.
  Use use = kStored;
};

class Settings {
 public:
  Settings() = default;
  Settings(std::initializer_list<Setting> usual) : all(usual) {}

  bool Has(std::string_view name) const { return std::ranges::count(all, name, &Setting::name) > 0; }
  // The name and the type must be those of one.
  template <class T>
  T& At(std::string_view name) {
    return std::get<T>(all[Place(name)].value);
  }
  template <class T>
  const T& At(std::string_view name) const {
    return std::get<T>(all[Place(name)].value);
  }
  int Int(std::string_view name) const { return At<int>(name); }
  float Float(std::string_view name) const { return At<float>(name); }
  bool Flag(std::string_view name) const { return At<bool>(name); }

  // Takes those that the line has, and checks all.
  void Take(ConfigLine& line);
  void Check() const;

  std::vector<Setting> all;

 private:
  size_t Place(std::string_view name) const;
};

}  // namespace jebena
