#include "hub/json.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace jebena {
namespace {

using Value = nlohmann::json;

const Value& ValueAt(const std::shared_ptr<const void>& place) {
  static const Value kNull;
  return place ? *static_cast<const Value*>(place.get()) : kNull;
}

}  // namespace

Json Json::Parse(std::string_view text, std::string name) {
  constexpr int kDeepest = 64;
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int depth, Value::parse_event_t event, const Value& value) {
    if (depth > kDeepest) Fail("{} is nested too deeply", name);
    if (event == Value::parse_event_t::object_start) keys.emplace_back();
    if (event == Value::parse_event_t::object_end) keys.pop_back();
    if (event == Value::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second)
      Fail("{} has the key {} twice", name, Excerpt(value.get<std::string>()));
    return true;
  };
  try {
    return {std::make_shared<const Value>(Value::parse(text, watch)), name + ":"};
  } catch (const Value::exception& error) {
    Fail("{} is not JSON: {}", name, error.what());
  }
}

Json Json::Read(const std::string& file) { return Parse(ReadFile(file), file); }

Json Json::Inner(const void* value, const std::string& name) const {
  const bool absent = value == nullptr || static_cast<const Value*>(value)->is_null();
  return {absent ? nullptr : std::shared_ptr<const void>(value_, value),
          place_ + (place_.ends_with(':') ? " " : ".") + name};
}

void Json::Refuse(std::string_view why) const {
  Fail("{} is {}, {}", place_, is_absent() ? "missing" : Excerpt(ValueAt(value_).dump()), why);
}

bool Json::is_text() const { return ValueAt(value_).is_string(); }
bool Json::is_object() const { return ValueAt(value_).is_object(); }

Json Json::operator[](const std::string& key) const {
  if (!is_absent() && !is_object()) Refuse("and should be an object");
  const auto found = ValueAt(value_).find(key);
  return Inner(found == ValueAt(value_).end() ? nullptr : &*found, key);
}

std::vector<std::pair<std::string, Json>> Json::Members() const {
  if (!is_absent() && !is_object()) Refuse("and should be an object");
  std::vector<std::pair<std::string, Json>> members;
  for (const auto& member : ValueAt(value_).items())
    members.emplace_back(member.key(), Inner(&member.value(), member.key()));
  return members;
}

std::vector<Json> Json::Items() const {
  if (!is_absent() && !ValueAt(value_).is_array()) Refuse("and should be a list");
  std::vector<Json> items;
  for (const Value& item : ValueAt(value_)) items.push_back(Inner(&item, std::to_string(items.size())));
  return items;
}

std::vector<int> Json::Ints(int least, int most) const {
  std::vector<int> numbers;
  for (const Json& item : Items()) numbers.push_back(item.Int(least, most));
  return numbers;
}

int64_t Json::Integer(int64_t least, int64_t most) const {
  const Value& value = ValueAt(value_);
  if (!value.is_number_integer() || value.get<int64_t>() < least || value.get<int64_t>() > most)
    Refuse(fmt::format("and should be a whole number from {} to {}", least, most));
  return value.get<int64_t>();
}

bool Json::Flag(bool usual) const {
  if (!is_absent() && !ValueAt(value_).is_boolean()) Refuse("and should be true or false");
  return is_absent() ? usual : ValueAt(value_).get<bool>();
}

std::string Json::Text() const {
  if (!ValueAt(value_).is_string()) Refuse("and should be a string");
  return ValueAt(value_).get<std::string>();
}

void Json::Require(std::string_view only) const {
  if (!is_absent() && ValueAt(value_) != Value::parse(only))
    Refuse(fmt::format("and only {} is supported", only));
}

}  // namespace jebena
