#include "base/lines.h"

#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_streambuf.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/unicode.h"

namespace jebena {
namespace {

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
// The longest lines in real use are those of spk2utt: this is two million ids of one speaker.
constexpr size_t kLongestLine = 64 << 20;

std::string Utf16ToUtf8(const std::string& bytes, bool big_endian) {
  if (bytes.size() % 2 != 0) Fail("the UTF-16 text ends in the middle of a character");
  std::u16string units(bytes.size() / 2, 0);
  for (size_t i = 0; i < units.size(); ++i) {
    const auto high = static_cast<unsigned char>(bytes[2 * i + (big_endian ? 0 : 1)]);
    const auto low = static_cast<unsigned char>(bytes[2 * i + (big_endian ? 1 : 0)]);
    units[i] = static_cast<char16_t>(high << 8 | low);
  }
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    Fail("the text begins like UTF-16 but is not; save it as UTF-8");
  }
}

struct LineSource {
  LineSource(const std::string& name, BadLineHandler on_bad_line)
      : input(name), source(&input.buffer()), on_bad_line(std::move(on_bad_line)) {
    const std::string start(input.buffer().Peek(2));
    if (start == "\x1f\x8b") {
      auto gunzip = std::make_unique<boost::iostreams::filtering_istreambuf>();
      gunzip->push(boost::iostreams::gzip_decompressor());
      gunzip->push(*source);
      decoded = std::move(gunzip);
    } else if (start == "\xff\xfe" || start == "\xfe\xff") {
      decoded = std::make_unique<std::stringbuf>(
          InContext(input.name(), [&] { return Utf16ToUtf8(input.ReadAll(), start == "\xfe\xff"); }));
    }
    if (decoded) source = decoded.get();
  }

  bool ReadRawLine(std::string& line) {
    line.clear();
    try {
      int c = source->sbumpc();
      if (c == EOF) return false;
      for (; c != EOF && c != '\n' && c != '\r'; c = source->sbumpc()) {
        if (line.size() == kLongestLine) {
          Fail("{}, line {}: it is longer than the limit of 64 MiB; is this a text file?", input.name(),
               line_number + 1);
        }
        line += static_cast<char>(c);
      }
      if (c == '\r' && source->sgetc() == '\n') source->sbumpc();
    } catch (const std::ios_base::failure&) {
      input.BlameProducer();
      Fail("{}: the gzip data is damaged or cut short after line {}", input.name(), line_number);
    }
    ++line_number;
    return true;
  }

  bool Next(std::string& line) {
    for (;;) {
      if (!ReadRawLine(line)) {
        input.Close();
        return false;
      }
      // A mark can begin any line of files that were joined with cat.
      if (line.starts_with(kUtf8Mark)) line.erase(0, kUtf8Mark.size());
      if (IsUtf8Text(line)) break;
      const bool binary = line.find('\0') != std::string::npos;
      const std::string message =
          fmt::format("{}: this is not UTF-8 text (it may be {}); save the file as UTF-8", Place(),
                      binary ? "binary data or UTF-16" : "Latin-1 or Windows-1252");
      if (!on_bad_line || (binary && line_number == 1)) Fail("{}", message);
      on_bad_line(line, message);
    }
    // A line that a failing command left unfinished must not be used.
    if (input.buffer().reached_end() && !decoded && source->sgetc() == EOF) input.Close();
    return true;
  }

  std::string Place() const { return fmt::format("{}, line {}", input.name(), line_number); }

  Input input;
  std::unique_ptr<std::streambuf> decoded;
  std::streambuf* source;
  BadLineHandler on_bad_line;
  int64_t line_number = 0;
};

}  // namespace

struct LineReader::State : LineSource {
  using LineSource::LineSource;
};

LineReader::LineReader(const std::string& name, BadLineHandler on_bad_line)
    : state_(std::make_unique<State>(name, std::move(on_bad_line))) {}
LineReader::~LineReader() = default;

bool LineReader::Next(std::string& line) {
  while (state_->Next(line)) {
    const std::string_view trimmed = Trim(line);
    if (trimmed.size() != line.size()) line = std::string(trimmed);
    if (!line.empty()) return true;
  }
  return false;
}

int64_t LineReader::line_number() const { return state_->line_number; }

std::string LineReader::Place() const { return state_->Place(); }

void ForEachLine(const std::string& name, FunctionRef<void(const std::string&)> use) {
  LineReader reader(name);
  for (std::string line; reader.Next(line);) {
    try {
      use(line);
    } catch (const Error& error) {
      Fail("{}: {}", reader.Place(), error.what());
    }
  }
}

void ForEachLineOfWords(const std::string& name, FunctionRef<void(const std::string&)> use) {
  ForEachLine(name, [&](const std::string& line) {
    const std::string plain(Trim(PlainText(line)));
    if (!plain.empty()) use(plain);
  });
}

void ForEachUntrimmedLine(const std::string& name, FunctionRef<void(const std::string&, int64_t)> use,
                          BadLineHandler on_bad_line) {
  LineSource source(name, std::move(on_bad_line));
  for (std::string line; source.Next(line);) {
    try {
      use(line, source.line_number);
    } catch (const Error& error) {
      Fail("{}: {}", source.Place(), error.what());
    }
  }
}

}  // namespace jebena
