#include "model/xconfig_descriptor.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace jebena::xconfig {
namespace {

class DescriptorParser {
 public:
  DescriptorParser(std::string_view text, const Scope& scope) : rest_(text), scope_(scope) {}

  Signal Whole() {
    Signal signal = Term(0);
    if (!Trim(rest_).empty()) Fail("{} is left over", Excerpt(rest_));
    return signal;
  }

 private:
  static constexpr int kDeepest = 100;

  static Signal Shifted(const Signal& signal, int offset) {
    return offset == 0 ? signal : Signal{fmt::format("Offset({}, {})", signal.text, offset), signal.dim};
  }

  bool Accept(char c) {
    rest_ = Trim(rest_);
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void Expect(char c) {
    if (!Accept(c)) Fail("expected '{}' before {}", c, rest_.empty() ? "the end" : Excerpt(rest_));
  }

  std::string Word() {
    rest_ = Trim(rest_);
    std::string word(rest_.substr(0, rest_.find_first_of("()[],@ \t")));
    if (word.empty())
      Fail("expected a name or a number before {}", rest_.empty() ? "the end" : Excerpt(rest_));
    rest_.remove_prefix(word.size());
    return word;
  }

  std::string WordAfterComma() {
    Expect(',');
    return Word();
  }

  const Signal& Earlier(int place) const {
    if (place >= 0 || place < -std::ssize(scope_.layers))
      Fail("there is no layer [{}] before this one", place);
    return scope_.layers.end()[place];
  }

  Signal Term(int depth) {
    if (depth > kDeepest) Fail("brackets are nested too deeply");
    if (Accept('[')) {
      const Signal& signal = Earlier(Parse<int>(Word()));
      Expect(']');
      return signal;
    }
    const std::string word = Word();
    if (Accept('(')) {
      Signal signal = Call(word, depth + 1);
      Expect(')');
      return {fmt::format("{}({})", word, signal.text), signal.dim};
    }
    if (const std::optional<int> offset = TryParse<int>(word)) return Shifted(Earlier(-1), *offset);
    const auto named = scope_.by_name.find(word);
    if (named == scope_.by_name.end()) Fail("no earlier layer is named '{}'", word);
    return Shifted(named->second, Accept('@') ? Parse<int>(Word()) : 0);
  }

  // The text of the result is that of the arguments.
  Signal Call(const std::string& function, int depth) {
    if (function == "Append" || function == "Sum") return List(function == "Sum", depth);
    if (function == "Scale") {
      const std::string factor = Word();
      if (!std::isfinite(Parse<float>(factor))) Fail("cannot scale by {}", factor);
      Expect(',');
      const Signal signal = Term(depth);
      return {factor + ", " + signal.text, signal.dim};
    }
    if (function != "Offset" && function != "ReplaceIndex" && function != "Round" &&
        function != "IfDefined") {
      Fail("'{}' is none of Append, Sum, Scale, Offset, ReplaceIndex, Round and IfDefined", function);
    }
    Signal signal = Term(depth);
    if (function == "ReplaceIndex") {
      const std::string index = WordAfterComma();
      if (index != "t" && index != "x") Fail("ReplaceIndex replaces t or x, not '{}'", index);
      signal.text += ", " + index;
    }
    if (function != "IfDefined") signal.text += fmt::format(", {}", Parse<int>(WordAfterComma()));
    return signal;
  }

  Signal List(bool summed, int depth) {
    Signal list = Term(depth);
    while (Accept(',')) {
      const Signal next = Term(depth);
      if (summed && next.dim != list.dim) Fail("Sum of dimensions {} and {}", list.dim, next.dim);
      list = {list.text + ", " + next.text, summed ? list.dim : list.dim + next.dim};
      if (list.dim > kLargestDim) Fail("a dimension of {} is too large", list.dim);
    }
    return list;
  }

  std::string_view rest_;
  const Scope& scope_;
};

}  // namespace

Signal ResolveDescriptor(const std::string& text, const Scope& scope) {
  return DescriptorParser(text, scope).Whole();
}

}  // namespace jebena::xconfig
