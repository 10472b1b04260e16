#include "table/codec.h"

#include "base/files.h"
#include "base/text.h"
#include "matrix/matrix_io.h"

namespace jebena {
namespace {

// In binary, a count and the items; in text, the items up to the end of the line.
template <class T, class ReadItem>
std::vector<T> ReadItems(Reader& in, const ReadItem& read_item) {
  std::vector<T> items;
  if (in.binary()) {
    for (int left = in.Count(); left > 0; --left) items.push_back(read_item());
  } else {
    while (!in.AcceptLineEnd()) items.push_back(read_item());
  }
  return items;
}

template <class T, class WriteItem>
void WriteItems(Writer& out, const std::vector<T>& items, const WriteItem& write_item) {
  if (out.binary()) out.Int(static_cast<int>(items.size()));
  for (const T& item : items) write_item(item);
  out.Newline();
}

template <class T>
T EndOfLineAfter(Reader& in, T value) {
  if (!in.binary() && !in.AcceptLineEnd())
    Fail("expected one value on the line, found more: {}", Excerpt(in.Line()));
  return value;
}

// "first:last", inclusive, or ":" for everything. The last may be up to `slack` too high.
std::pair<int, int> ParseSpan(const std::string& text, int size, int slack) {
  if (text == ":") return {0, size};
  const std::vector<int> ends = ParseIntList(text);
  if (ends.size() != 2 || ends[0] < 0 || ends[0] > ends[1] || ends[0] >= size || ends[1] >= size + slack) {
    Fail("the range {} is not within 0:{}", text, size - 1);
  }
  return {ends[0], std::min(ends[1] + 1, size) - ends[0]};
}

}  // namespace

template <class T>
BasicMatrix<T> Codec<BasicMatrix<T>>::Read(Reader& in) {
  return ReadMatrix<T>(in);
}

template <class T>
void Codec<BasicMatrix<T>>::Write(Writer& out, const BasicMatrix<T>& value) {
  WriteMatrix(out, value);
}

template <class T>
BasicMatrix<T> Codec<BasicMatrix<T>>::Slice(const BasicMatrix<T>& value, const std::string& range) {
  const std::vector<std::string> spans = Split(range, ",");
  if (spans.empty() || spans.size() > 2) Fail("expected [rows] or [rows,columns], found [{}]", range);
  // Rows computed from times overshoot by the frames that the analysis window loses at the end.
  constexpr int kRowSlack = 3;
  const auto [first_row, rows] = ParseSpan(spans[0], value.rows(), kRowSlack);
  const auto [first_col, cols] = ParseSpan(spans.size() == 2 ? spans[1] : ":", value.cols(), 0);
  return BasicMatrix<T>(value.Rows(first_row, rows).Cols(first_col, cols));
}

template struct Codec<Matrix>;
template struct Codec<DoubleMatrix>;

int Codec<int>::Read(Reader& in) { return EndOfLineAfter(in, in.Int()); }
void Codec<int>::Write(Writer& out, const int& value) { out.Int(value).Newline(); }

float Codec<float>::Read(Reader& in) { return EndOfLineAfter(in, in.Float()); }
void Codec<float>::Write(Writer& out, const float& value) { out.Float(value).Newline(); }

std::vector<float> Codec<std::vector<float>>::Read(Reader& in) { return ReadVector<float>(in); }
void Codec<std::vector<float>>::Write(Writer& out, const Value& value) { WriteVector(out, value); }

std::vector<double> Codec<std::vector<double>>::Read(Reader& in) { return ReadVector<double>(in); }
void Codec<std::vector<double>>::Write(Writer& out, const Value& value) { WriteVector(out, value); }

std::vector<int> Codec<std::vector<int>>::Read(Reader& in) {
  return ReadItems<int>(in, [&] { return in.Int(); });
}

void Codec<std::vector<int>>::Write(Writer& out, const Value& value) {
  WriteItems(out, value, [&](int item) { out.Int(item); });
}

IntPairs Codec<IntPairs>::Read(Reader& in) {
  bool first = true;
  return ReadItems<std::pair<int, int>>(in, [&] {
    if (!std::exchange(first, false) && !in.binary()) in.Expect(";");
    return std::pair{in.Int(), in.Int()};
  });
}

void Codec<IntPairs>::Write(Writer& out, const Value& value) {
  WriteItems(out, value, [&](const std::pair<int, int>& pair) {
    if (&pair != value.data() && !out.binary()) out.Token(";");
    out.Int(pair.first).Int(pair.second);
  });
}

Posterior Codec<Posterior>::Read(Reader& in) {
  const auto read_entry = [&] { return std::pair{in.Int(), in.Float()}; };
  return ReadItems<Posterior::value_type>(in, [&] {
    if (in.binary()) return ReadItems<std::pair<int, float>>(in, read_entry);
    Posterior::value_type frame;
    for (in.Expect("["); !in.Accept("]");) frame.push_back(read_entry());
    return frame;
  });
}

void Codec<Posterior>::Write(Writer& out, const Value& value) {
  WriteItems(out, value, [&](const Posterior::value_type& frame) {
    out.binary() ? out.Int(static_cast<int>(frame.size())) : out.Token("[");
    for (const auto& [id, weight] : frame) out.Int(id).Float(weight);
    if (!out.binary()) out.Token("]");
  });
}

std::string Codec<std::string>::Read(Reader& in) {
  if (in.AcceptLineEnd()) Fail("expected a word after the key, found none");
  return EndOfLineAfter(in, in.Token());
}

void Codec<std::string>::Write(Writer& out, const Value& value) { out.Bytes(value).Newline(); }

std::vector<std::string> Codec<std::vector<std::string>>::Read(Reader& in) {
  return ReadItems<std::string>(in, [&] { return in.Token(); });
}

void Codec<std::vector<std::string>>::Write(Writer& out, const Value& value) {
  WriteItems(out, value, [&](const std::string& word) { out.Token(word); });
}

Reader BeginReading(std::streambuf* source, Framing framing) {
  if (framing == Framing::kSelfDescribed) return {source, true};
  if (source->sgetc() != '\0') return {source, false};
  if (framing == Framing::kTextOnly) Fail("expected text, found binary data");
  if (source->snextc() != 'B') Fail("this is neither text nor Kaldi's binary format");
  source->sbumpc();
  return {source, true};
}

Writer BeginWriting(std::streambuf* sink, Framing framing, bool binary) {
  Writer out(sink, binary && framing != Framing::kTextOnly);
  if (binary && framing == Framing::kMarked) out.Bytes({"\0B", 2});
  return out;
}

void ReadFileWith(const std::string& name, FunctionRef<void(Reader&)> read, Framing framing) {
  Input input(name);
  try {
    Reader in = BeginReading(&input.buffer(), framing);
    read(in);
  } catch (const Error& error) {
    input.BlameProducer();
    Fail("{}: {}", input.name(), error.what());
  }
  input.Close();
}

void WriteFileWith(const std::string& name, bool binary, FunctionRef<void(Writer&)> write, Framing framing) {
  Output output(name);
  Writer out = BeginWriting(&output.buffer(), framing, binary);
  write(out);
  output.Commit();
}

}  // namespace jebena
