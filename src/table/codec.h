// How each type of value is stored, in an archive or alone in a file.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/encoding.h"
#include "base/function_ref.h"
#include "matrix/matrix.h"

namespace jebena {

enum class Framing {
  kMarked,         // Binary values begin with "\0B".
  kSelfDescribed,  // No mark: the codec gets a binary Reader and looks at the first byte (FSTs, audio).
  kTextOnly,
};

// By default a type brings `static T Read(Reader&)` and `void Write(Writer&) const`. A specialisation may add
// `static T Slice(const T&, const std::string& range)` for script entries such as "feats.ark:12[0:99]".
template <class T>
struct Codec {
  static constexpr Framing kFraming = Framing::kMarked;
  static T Read(Reader& in) { return T::Read(in); }
  static void Write(Writer& out, const T& value) { value.Write(out); }
};

template <class T>
struct Codec<BasicMatrix<T>> {
  static constexpr Framing kFraming = Framing::kMarked;
  static BasicMatrix<T> Read(Reader& in);
  static void Write(Writer& out, const BasicMatrix<T>& value);
  static BasicMatrix<T> Slice(const BasicMatrix<T>& value, const std::string& range);
};

// For each frame, pairs of an id and its weight.
using Posterior = std::vector<std::vector<std::pair<int, float>>>;
using IntPairs = std::vector<std::pair<int, int>>;

#define JEBENA_DECLARE_CODEC(Type, framing)               \
  template <>                                             \
  struct Codec<Type> {                                    \
    using Value = Type;                                   \
    static constexpr Framing kFraming = Framing::framing; \
    static Value Read(Reader& in);                        \
    static void Write(Writer& out, const Value& value);   \
  }

JEBENA_DECLARE_CODEC(int, kMarked);
JEBENA_DECLARE_CODEC(float, kMarked);
JEBENA_DECLARE_CODEC(std::vector<int>, kMarked);
JEBENA_DECLARE_CODEC(std::vector<float>, kMarked);
JEBENA_DECLARE_CODEC(std::vector<double>, kMarked);
JEBENA_DECLARE_CODEC(IntPairs, kMarked);
JEBENA_DECLARE_CODEC(Posterior, kMarked);
JEBENA_DECLARE_CODEC(std::string, kTextOnly);               // One word, as in utt2spk.
JEBENA_DECLARE_CODEC(std::vector<std::string>, kTextOnly);  // A line of words, as in text and spk2utt.

// Consume or write the mark that the framing asks for.
Reader BeginReading(std::streambuf* source, Framing framing);
Writer BeginWriting(std::streambuf* sink, Framing framing, bool binary);

// A whole file, under any extended name. Errors name the file, and a written file is committed.
void ReadFileWith(const std::string& name, FunctionRef<void(Reader&)> read,
                  Framing framing = Framing::kMarked);
void WriteFileWith(const std::string& name, bool binary, FunctionRef<void(Writer&)> write,
                   Framing framing = Framing::kMarked);

template <class T>
T ReadObject(const std::string& name) {
  std::vector<T> value;
  ReadFileWith(
      name, [&](Reader& in) { value.push_back(Codec<T>::Read(in)); }, Codec<T>::kFraming);
  return std::move(value[0]);
}

template <class T>
void WriteObject(const std::string& name, const T& value, bool binary = true) {
  WriteFileWith(
      name, binary, [&](Writer& out) { Codec<T>::Write(out, value); }, Codec<T>::kFraming);
}

}  // namespace jebena
