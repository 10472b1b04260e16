// What the unit tests share: scratch folders, the fixtures, round trips and matrix comparison.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>
#include <string>

#include "base/error.h"
#include "base/random.h"
#include "matrix/matrix.h"
#include "table/codec.h"

// The statement must throw an Error whose message holds `text`.
#define EXPECT_REFUSED(statement, text) \
  EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<::jebena::Error>(::testing::HasSubstr(text)))

#define SKIP_WITHOUT_SHARED() \
  if (!::jebena::HaveShared()) GTEST_SKIP() << "no ../shared folder, and JEBENA_SHARED names none"

namespace jebena {

bool HaveShared();
std::string SourcePath(const std::string& relative);
std::string SharedPath(const std::string& relative);
inline std::string Fixture(const std::string& relative) { return SharedPath("kaldi-fixtures/" + relative); }

class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  // Creates a file and returns its path.
  std::string Put(const std::string& name, const std::string& bytes) const;

 private:
  std::string path_;
};

Matrix GaussianMatrix(int rows, int cols, Random& random);
// The largest absolute difference; infinite for unequal shapes or a NaN.
double MaxDifference(ConstMatrixView a, ConstMatrixView b);

template <class T>
std::string Encoded(const T& value, bool binary) {
  std::stringbuf buffer;
  Writer out(&buffer, binary);
  Codec<T>::Write(out, value);
  return buffer.str();
}

template <class T>
T Decoded(const std::string& bytes, bool binary) {
  std::stringbuf buffer(bytes);
  Reader in(&buffer, binary);
  return Codec<T>::Read(in);
}

// Cuts and corrupts the encoding of `value` at random: the parser must accept it or throw an Error.
template <class T>
void ExpectSurvivesDamage(const T& value, int trials = 200) {
  Random random(1, "damage");
  for (const bool binary : {true, false}) {
    const std::string whole = Encoded(value, binary);
    int refused = 0;
    for (int trial = 0; trial < trials; ++trial) {
      std::string bytes = whole;
      const size_t place = random.Below(bytes.size());
      if (trial % 2 == 0) {
        bytes.resize(place);
      } else {
        bytes[place] = static_cast<char>(random.Below(256));
      }
      try {
        Decoded<T>(bytes, binary);
      } catch (const Error&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 0);
  }
}

}  // namespace jebena
