// A value in a JSON file. Asking for the wrong type is an Error that names the file and the key.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace jebena {

class Json {
 public:
  // Refuses an object with a repeated key. Messages call the text `name`.
  static Json Parse(std::string_view text, std::string name);
  static Json Read(const std::string& file);

  // A member that is missing, or null, is absent.
  Json operator[](const std::string& key) const;
  bool is_absent() const { return value_ == nullptr; }
  bool is_object() const;
  bool is_text() const;
  // These have nothing if the value is absent.
  std::vector<std::pair<std::string, Json>> Members() const;
  std::vector<Json> Items() const;
  std::vector<int> Ints(int least, int most) const;

  int64_t Integer(int64_t least, int64_t most) const;
  int Int(int least, int most) const { return static_cast<int>(Integer(least, most)); }
  bool Flag(bool usual) const;
  std::string Text() const;
  // Refuses any other value than this one, which is given as JSON. An absent one passes.
  void Require(std::string_view only) const;

  [[noreturn]] void Refuse(std::string_view why) const;

 private:
  Json(std::shared_ptr<const void> value, std::string place)
      : value_(std::move(value)), place_(std::move(place)) {}
  Json Inner(const void* value, const std::string& name) const;

  std::shared_ptr<const void> value_;  // Keeps the whole document alive.
  std::string place_;
};

}  // namespace jebena
