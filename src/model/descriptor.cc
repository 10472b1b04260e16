#include "model/descriptor.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

class DescriptorParser {
 public:
  explicit DescriptorParser(std::string_view text) : rest_(text) {}

  Descriptor Whole() {
    Descriptor descriptor = Expression(0);
    if (!Trim(rest_).empty()) Fail("{} is left over", Excerpt(rest_));
    return descriptor;
  }

 private:
  Descriptor Expression(int depth) {
    constexpr int kDeepest = 200;
    if (depth > kDeepest) Fail("the expression is nested more than {} deep", kDeepest);
    const std::string word = Word();
    if (!Accept('(')) return {{{Term{.node = word}}}};
    const std::string factor = word == "Scale" ? Word() : "";
    if (word == "Scale") Expect(',');
    Descriptor result = Expression(depth + 1);
    if (word == "Append") {
      while (Accept(',')) {
        for (auto& part : Expression(depth + 1).parts) result.parts.push_back(std::move(part));
      }
    } else if (word == "Sum") {
      while (Accept(',')) AddTo(result, Expression(depth + 1));
    } else if (word == "Scale") {
      const auto scale = Parse<float>(factor);
      if (!std::isfinite(scale)) Fail("the scale {} is not finite", factor);
      ForTerms(result, [&](Term& term) { term.scale *= scale; });
    } else if (word == "Offset") {
      Shift(result, false);
      if (Accept(',') && Parse<int>(Word()) != 0) Fail("an Offset in x is not supported");
    } else if (word == "ReplaceIndex") {
      Expect(',');
      if (Word() != "t") Fail("ReplaceIndex is supported for t only");
      Shift(result, true);
    } else if (word == "IfDefined") {
      ForTerms(result, [](Term& term) { term.optional = true; });
    } else {
      Fail("{}() is not supported; Append, Sum, Scale, Offset, ReplaceIndex and IfDefined are", word);
    }
    Expect(')');
    return result;
  }

  static void AddTo(Descriptor& sum, const Descriptor& more) {
    if (more.parts.size() != sum.parts.size())
      Fail("the operands of a Sum append different numbers of parts");
    for (size_t i = 0; i < sum.parts.size(); ++i) {
      sum.parts[i].insert(sum.parts[i].end(), more.parts[i].begin(), more.parts[i].end());
    }
  }

  void Shift(Descriptor& descriptor, bool fix) {
    Expect(',');
    const int64_t offset = Parse<int>(Word());
    ForTerms(descriptor, [&](Term& term) {
      if (term.fixed_time) return;
      if (std::abs(offset + term.offset) > kLargestTimeOffset) Fail("the offset {} is too large", offset);
      term.offset += static_cast<int>(offset);
      term.fixed_time = fix;
    });
  }

  template <class Change>
  static void ForTerms(Descriptor& descriptor, const Change& change) {
    for (auto& part : descriptor.parts) {
      for (Term& term : part) change(term);
    }
  }

  std::string Word() {
    rest_ = Trim(rest_);
    const std::string_view word = rest_.substr(0, rest_.find_first_of("(), \t"));
    if (word.empty()) Fail("expected a name or a number at {}", Excerpt(rest_));
    rest_.remove_prefix(word.size());
    return std::string(word);
  }

  bool Accept(char c) {
    rest_ = Trim(rest_);
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void Expect(char c) {
    if (!Accept(c)) Fail("expected '{}' at {}", c, Excerpt(rest_));
  }

  std::string_view rest_;
};

std::string TermText(const Term& term) {
  std::string text = term.scale == 1 ? term.node : fmt::format("Scale({}, {})", term.scale, term.node);
  if (term.fixed_time) {
    text = fmt::format("ReplaceIndex({}, t, {})", text, term.offset);
  } else if (term.offset != 0) {
    text = fmt::format("Offset({}, {})", text, term.offset);
  }
  return term.optional ? "IfDefined(" + text + ")" : text;
}

}  // namespace

Descriptor Descriptor::Parse(std::string_view text) {
  return InContext(Excerpt(text), [&] { return DescriptorParser(text).Whole(); });
}

std::string Descriptor::ToString() const {
  std::vector<std::string> texts;
  for (const std::vector<Term>& part : parts) {
    // Kaldi's Sum takes two operands.
    std::string text = TermText(part[0]);
    for (size_t i = 1; i < part.size(); ++i) text = fmt::format("Sum({}, {})", text, TermText(part[i]));
    texts.push_back(std::move(text));
  }
  return texts.size() == 1 ? texts[0] : "Append(" + Join(texts, ", ") + ")";
}

}  // namespace jebena
