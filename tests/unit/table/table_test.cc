#include "table/table.h"
#include "base/files.h"
#include "support/support.h"
#include "table/specifier.h"

namespace jebena {
namespace {

template <class T>
std::string KeysOf(const std::string& specifier) {
  std::string keys;
  for (const Entry<T>& entry : SequentialReader<T>(specifier)) keys += entry.key;
  return keys;
}

class Tables : public ::testing::Test {
 protected:
  // Matrices of 4 x 3 under the keys a, b and c, with 100 * entry + 10 * row + column in each place.
  Tables() {
    TableWriter<Matrix> writer("ark,scp:" + archive_ + "," + script_);
    for (int entry = 0; entry < 3; ++entry) {
      Matrix matrix(4, 3);
      for (int r = 0; r < 4; ++r) {
        for (int c = 0; c < 3; ++c) matrix(r, c) = static_cast<float>(100 * entry + 10 * r + c);
      }
      writer.Write(std::string(1, static_cast<char>('a' + entry)), matrix);
    }
    writer.Commit();
  }

  Matrix Slice(const std::string& range) const {
    return RandomAccessReader<Matrix>("scp:" + folder_.Put("range.scp", "x " + archive_ + ":2" + range))
        .At("x");
  }

  ScratchFolder folder_;
  std::string archive_ = folder_ / "m.ark", script_ = folder_ / "m.scp";
};

TEST_F(Tables, EveryWayInGivesTheSameEntries) {
  CopyTable<Matrix>("ark:" + archive_, "ark,t,f:| gzip > " + folder_ / "text.gz");
  for (const std::string& specifier :
       {"ark:" + archive_, "scp:" + script_, "ark,s,cs,o:" + archive_, "b,ark,bg:cat " + archive_ + " |",
        "scp,bg,p:cat " + script_ + " |", "ark,t,ns,no:gunzip -c " + folder_ / "text.gz |"}) {
    EXPECT_EQ(KeysOf<Matrix>(specifier), "abc") << specifier;
    RandomAccessReader<Matrix> reader(specifier);
    EXPECT_EQ(reader.At("b")(2, 1), 121);
    EXPECT_EQ(reader.Find("bb"), nullptr);
    EXPECT_EQ(reader.At("c")(0, 2), 202);
  }
}

TEST_F(Tables, RangesAreInclusive) {
  EXPECT_EQ(Slice("[1:2,2:2]"), Matrix(2, 1, {12, 22}));
  EXPECT_EQ(Slice("[:,0:0]"), Matrix(4, 1, {0, 10, 20, 30}));
  EXPECT_EQ(Slice("[3:5]"), Matrix(1, 3, {30, 31, 32}));
  for (const char* bad : {"[0:7]", "[4:4]", "[2:1]", "[0:1,0:3]", "[-1:1]"})
    EXPECT_REFUSED(Slice(bad), "not within");
}

TEST_F(Tables, BrokenPromisesAreRefused) {
  const std::string unsorted = folder_.Put("unsorted", "b 1\na 2\nc 3\n");
  EXPECT_EQ(RandomAccessReader<int>("ark:" + unsorted).At("a"), 2);
  EXPECT_REFUSED(RandomAccessReader<int>("ark,s:" + unsorted).Find("c"), "promises sorted keys");
  EXPECT_REFUSED(RandomAccessReader<int>("ark:" + folder_.Put("twice", "a 1\na 2\n")).Find("b"), "twice");
  for (const std::string option : {"cs", "o"}) {
    RandomAccessReader<Matrix> reader("ark," + option + ":" + archive_);
    reader.At("a");
    reader.At("b");
    EXPECT_REFUSED(reader.At("a"), "the option " + option + " promises");
  }
}

TEST_F(Tables, KeysCanBeMapped) {
  RandomAccessReader<Matrix> reader("scp:" + script_, "ark:" + folder_.Put("utt2spk", "u1 c\r\nu2 z"));
  EXPECT_EQ(reader.At("u1")(0, 0), 200);
  EXPECT_REFUSED(reader.At("u2"), "no entry for 'z'");
  EXPECT_REFUSED(reader.Find("u3"), "no entry for 'u3'");
}

TEST_F(Tables, ACutInsideARecordNamesItsKey) {
  const std::string whole = ReadFile(archive_);
  for (size_t size = 2 * whole.size() / 3 + 1; size < whole.size(); ++size) {
    EXPECT_REFUSED(KeysOf<Matrix>("ark:" + folder_.Put("cut", whole.substr(0, size))), "key 'c'");
  }
  EXPECT_EQ(KeysOf<Matrix>("ark,p:" + folder_ / "cut"), "ab");

  std::string boastful = whole;
  boastful.replace(whole.find("FM ") + 4, 4, "\xff\xff\xff\x77");
  EXPECT_REFUSED(KeysOf<Matrix>("ark:" + folder_.Put("boast", boastful)), "key 'a'");
}

TEST_F(Tables, OnlyPermissiveScriptsSkipBadEntries) {
  const std::string script = folder_.Put("gap.scp", "x " + folder_ / "absent\n" + ReadFile(script_));
  EXPECT_REFUSED(KeysOf<Matrix>("scp:" + script), "key 'x'");
  EXPECT_EQ(KeysOf<Matrix>("scp,p:" + script), "abc");
}

TEST_F(Tables, AFailingProducerIsBlamed) {
  for (const std::string kind : {"ark:", "ark,bg:", "ark,p:"}) {
    EXPECT_REFUSED(KeysOf<Matrix>(kind + "(cat " + archive_ + "; exit 3) | cat |"), "status 3");
    EXPECT_REFUSED(KeysOf<Matrix>(kind + "(head -c 30 " + archive_ + "; exit 4) |"), "status 4");
  }
}

TEST_F(Tables, ALoneScriptSaysWhereEachKeyGoes) {
  const std::string places = folder_.Put("out.scp", "b " + folder_ / "b.mat");
  EXPECT_REFUSED(CopyTable<Matrix>("ark:" + archive_, "scp:" + places), "where to write 'a'");
  CopyTable<Matrix>("ark:" + archive_, "scp,p:" + places);
  EXPECT_EQ(ReadObject<Matrix>(folder_ / "b.mat")(0, 0), 100);
}

TEST_F(Tables, AnArchiveCanReplaceItself) {
  const std::string before = ReadFile(archive_);
  CopyTable<Matrix>("scp:" + script_, "ark,scp:" + archive_ + "," + script_);
  EXPECT_EQ(ReadFile(archive_), before);
}

TEST(Specifiers, MistakesAreRefused) {
  for (const char* bad : {"feats.ark", "ark,scp:a,b", "ark,x:a", "ark:"})
    EXPECT_THROW(ReadSpecifier::Parse(bad), Error) << bad;
  for (const char* bad : {"a", "ark,scp:a", "scp,ark:a,b", "ark,scp:-,b", "ark,scp:a,a", "ark,cs:a"}) {
    EXPECT_THROW(WriteSpecifier::Parse(bad), Error) << bad;
  }
  EXPECT_FALSE(IsSpecifier("exp/ark:12"));
}

TEST(Specifiers, FoldersMayHoldCommas) {
  const WriteSpecifier both = WriteSpecifier::Parse("ark,scp:a,b/c.ark,a,b/c.scp");
  EXPECT_EQ(both.archive + " " + both.script, "a,b/c.ark a,b/c.scp");
  EXPECT_EQ(WriteSpecifier::Parse("ark,scp:feats,| cut -f 1,2").archive, "feats");
}

template <class T>
void ExpectRoundTrip(const T& value) {
  for (const bool binary : {true, false}) EXPECT_EQ(Decoded<T>(Encoded(value, binary), binary), value);
  ExpectSurvivesDamage(value);
}

TEST(Codecs, RoundTripAndSurviveDamage) {
  ExpectRoundTrip(std::vector<int>{4, -1, 32});
  ExpectRoundTrip(std::vector<float>{0.5, -2});
  ExpectRoundTrip(IntPairs{{1, 2}, {3, 4}});
  ExpectRoundTrip(Posterior{{{1, 0.25F}, {7, 0.75F}}, {}, {{2, 1.0F}}});
}

}  // namespace
}  // namespace jebena
