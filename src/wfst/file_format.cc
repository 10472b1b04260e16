#include "wfst/file_format.h"

#include <cmath>
#include <limits>

#include "base/text.h"

namespace jebena::internal {
namespace {

constexpr int32_t kFstMagic = 0x7eb2fdd6;
constexpr int32_t kFileVersion = 2;
enum HeaderFlag { kHasInputSymbols = 1, kHasOutputSymbols = 2, kIsAligned = 4 };
// OpenFst works out any property that a file leaves unstated.
enum Property : uint64_t { kExpanded = 1, kMutable = 2 };

std::string ReadSizedString(Reader& in) {
  const auto size = in.Raw<int32_t>();
  if (size < 0) Fail("the FST's header is damaged");
  const std::vector<char> bytes = in.RawArray<char>(size);
  return {bytes.begin(), bytes.end()};
}

void ReadSymbolTable(Reader& in, std::string* lines) {
  in.Raw<int32_t>();    // Its magic number,
  ReadSizedString(in);  // its name,
  in.Raw<int64_t>();    // and its next free number.
  for (auto left = in.Raw<int64_t>(); left > 0; --left) {
    const std::string symbol = ReadSizedString(in);
    const auto number = in.Raw<int64_t>();
    if (lines != nullptr) *lines += fmt::format("{} {}\n", symbol, number);
  }
}

void WriteSymbolTable(Writer& out, const SymbolTable& symbols) {
  constexpr int32_t kSymbolsMagic = 2125658996;
  const auto write_text = [&](std::string_view text) {
    out.Raw(static_cast<int32_t>(text.size())).Bytes(text);
  };
  const std::vector<int> numbers = symbols.Numbers();
  out.Raw(kSymbolsMagic);
  write_text("words");
  out.Raw<int64_t>(numbers.empty() ? 0 : numbers.back() + 1).Raw<int64_t>(std::ssize(numbers));
  for (const int number : numbers) {
    write_text(symbols.Symbol(number));
    out.Raw<int64_t>(number);
  }
}

}  // namespace

bool BinaryFstFollows(Reader& in) { return in.source()->sgetc() == (kFstMagic & 0xff); }

FstHeader FstHeader::Read(Reader& in, std::string* output_symbols) {
  if (in.Raw<int32_t>() != kFstMagic) Fail("expected an FST; the data is damaged or of another kind");
  FstHeader header;
  header.layout = ReadSizedString(in);
  header.arc_type = ReadSizedString(in);
  const auto version = in.Raw<int32_t>();
  const auto flags = in.Raw<int32_t>();
  in.Raw<uint64_t>();  // Properties are not trusted.
  header.start = in.Raw<int64_t>();
  header.num_states = in.Raw<int64_t>();
  header.num_arcs = in.Raw<int64_t>();
  const int usual = header.layout == "olabel_lookahead" ? 1 : header.layout == "ngram" ? 4 : kFileVersion;
  // An aligned file of these layouts has the version before.
  header.is_aligned = (header.layout == "const" || header.layout == "compact_acceptor") &&
                      ((flags & kIsAligned) != 0 || version == 1);
  if (version != usual && !(header.is_aligned && version == 1))
    Fail("the FST is of another version ({}); rewrite it with fstconvert --fst_type=vector", version);
  const int least_states = header.layout == "vector" ? -1 : 0;
  if (header.num_states < least_states || header.num_states >= std::numeric_limits<int>::max() ||
      header.start < kNoState || header.start >= std::numeric_limits<int>::max()) {
    Fail("the FST's header is damaged: {} states, starting at {}", header.num_states, header.start);
  }
  if (flags & kHasInputSymbols) ReadSymbolTable(in, nullptr);
  if (flags & kHasOutputSymbols) ReadSymbolTable(in, output_symbols);
  return header;
}

void FstHeader::SkipPadding(Reader& in) const {
  if (!is_aligned) return;
  const std::streamoff position = in.source()->pubseekoff(0, std::ios_base::cur, std::ios_base::in);
  if (position < 0)
    Fail("an aligned FST cannot be read from here; rewrite it with fstconvert --fst_type=vector");
  in.RawArray<char>(-position & 15);
}

void FstHeader::Write(Writer& out) const {
  out.Raw(kFstMagic);
  for (const std::string& name : {layout, arc_type}) out.Raw(static_cast<int32_t>(name.size())).Bytes(name);
  out.Raw(kFileVersion)
      .Raw<int32_t>(symbols != nullptr ? kHasInputSymbols | kHasOutputSymbols : 0)
      .Raw<uint64_t>(layout == "vector" ? kExpanded | kMutable : kExpanded);
  out.Raw(start).Raw(num_states).Raw(num_arcs);
  for (int side = 0; side < 2 && symbols != nullptr; ++side) WriteSymbolTable(out, *symbols);
}

bool FstHeader::HasMoreStates(Reader& in, int count) const {
  return num_states < 0 ? in.source()->sgetc() != EOF : count < num_states;
}

FstText FstText::Read(Reader& in) {
  // In an archive the text begins with a line end and must end with an empty line; a file has neither.
  const bool framed = in.AcceptLineEnd();
  FstText text;
  int highest = kNoState;
  const auto parse_state = [&](const std::string& word) {
    const int state = TryParse<int>(word).value_or(-1);
    if (state < 0) Fail("expected the state number of an FST or lattice, found {}", Excerpt(word));
    highest = std::max(highest, state);
    return state;
  };
  while (framed || in.source()->sgetc() != EOF) {
    std::vector<std::string> words = SplitWords(in.Line());
    if (words.empty()) break;
    const bool is_arc = words.size() > 2;
    Line line = {parse_state(words[0]), is_arc ? parse_state(words[1]) : kNoState, std::move(words)};
    line.fields.erase(line.fields.begin(), line.fields.begin() + (is_arc ? 2 : 1));
    text.lines.push_back(std::move(line));
  }
  constexpr int64_t kUnmentionedStates = 1 << 16;
  if (highest > 2 * std::ssize(text.lines) + kUnmentionedStates) {
    Fail("the state number {} is too high for an FST of {} lines", highest, text.lines.size());
  }
  text.num_states = highest + 1;
  return text;
}

std::string CostText(float cost) { return cost == kInfiniteCost ? "Infinity" : fmt::format("{:.7g}", cost); }

void CheckCost(float cost) {
  if (std::isnan(cost) || cost == -kInfiniteCost) Fail("the FST has the cost {}; the data is damaged", cost);
}

void CheckLabel(int label) {
  if (label < 0) Fail("the FST has the negative label {}; the data is damaged", label);
}

void CheckState(int64_t state, int num_states) {
  if (state < 0 || state >= num_states) {
    Fail("the FST refers to state {} but has {} states; the data is damaged", state, num_states);
  }
}

}  // namespace jebena::internal
