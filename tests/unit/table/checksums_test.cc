#include <filesystem>

#include "base/files.h"
#include "support/support.h"
#include "table/table.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

class Checksums : public ::testing::Test {
 protected:
  // An entry of random numbers under each letter.
  void Write(const std::string& keys, const std::string& specifier, int seed = 0, int rows = 4) {
    TableWriter<Matrix> writer(specifier);
    for (const char key : keys) {
      Random random = Random(seed, "entry").For(key);
      writer.Write({key}, GaussianMatrix(rows, 3, random));
    }
    writer.Commit();
  }

  static std::string Keys(const std::string& specifier) {
    std::string keys;
    for (const Entry<Matrix>& entry : SequentialReader<Matrix>(specifier)) keys += entry.key;
    return keys;
  }

  ScratchFolder folder_;
  std::string path_ = folder_ / "m.ark", index_ = folder_ / "m.scp";
  std::string archive_ = "ark:" + path_, script_ = "scp:" + index_, both_ = "ark,scp:" + path_ + "," + index_;
};

TEST_F(Checksums, EveryCutAndAFlippedBitInEveryByteAreRefused) {
  for (const std::string keys : {"a", "abc"}) {
    Write(keys, both_);
    const std::string whole = ReadFile(path_);
    for (size_t place = 0; place < whole.size(); ++place) {
      std::string flipped = whole;
      flipped[place] ^= static_cast<char>(1 << place % 8);
      for (const std::string& bytes : {whole.substr(0, place), flipped}) {
        WriteFile(path_, bytes);
        EXPECT_THROW(Keys(archive_), Error) << place;
        EXPECT_THROW(Keys(script_), Error) << place;
      }
    }
  }
}

TEST_F(Checksums, MessagesGiveTheCountsTheKeyAndTheMend) {
  Write("abc", both_, 0, 10000);
  EXPECT_EQ(Keys(archive_) + Keys(script_), "abcabc");
  std::string bytes = ReadFile(path_);
  WriteFile(path_, bytes.substr(0, bytes.size() / 3));
  EXPECT_REFUSED(Keys(archive_), "it has 1 of its 3 entries");
  bytes[bytes.size() * 2 / 3 - 9] ^= 1;
  WriteFile(path_, bytes);
  EXPECT_REFUSED(Keys(archive_), "key 'b': entry 2 fails its checksum");
  EXPECT_EQ(Keys("scp,p:" + index_), "ac");
  folder_.Put(".m.ark.sums", ReadFile(folder_ / ".m.ark.sums").substr(0, 50));
  EXPECT_REFUSED(Keys(archive_), "remove it to read");
  fs::remove(folder_ / ".m.ark.sums");
  EXPECT_EQ(Keys(archive_), "abc");
}

TEST_F(Checksums, ArchivesThatCatJoinsAreChecked) {
  const std::string second = folder_ / "n (2).ark", joined = "ark:cat " + folder_ / "*.ark |";
  Write("abc", archive_);
  Write("de", "ark:" + second);
  folder_.Put("empty.ark", "");
  folder_.Put("text.ark", "f [ 1 ]\n");
  EXPECT_EQ(Keys(joined), "abcdef");
  EXPECT_EQ(Keys("ark:cat '" + second + "' " + path_ + "|"), "deabc");
  EXPECT_REFUSED(Keys("ark:cat " + path_ + " " + folder_ / "absent |"), "status 1");
  // Pieces that end inside an entry are still cat's to join.
  const std::string bytes = ReadFile(second);
  EXPECT_EQ(Keys("ark:cat " + folder_.Put("1", bytes.substr(0, 9)) + " " + folder_.Put("2", bytes.substr(9)) +
                 " |"),
            "de");
  WriteFile(second, bytes.substr(0, bytes.size() / 2));
  EXPECT_REFUSED(Keys(joined), "n (2).ark: the archive is cut short: it has 1 of its 2 entries");
}

TEST_F(Checksums, AnOldIndexIsStale) {
  // In another order, with other keys, at other offsets, and shorter.
  for (const auto& [keys, rows] : {std::pair("cba", 4), {"xyz", 4}, {"abc", 5}, {"a", 4}}) {
    Write("abc", both_);
    Write(keys, archive_, 0, rows);
    EXPECT_REFUSED(Keys(script_), "the index is stale");
    Write(keys, archive_, 0, rows);
    EXPECT_REFUSED(Keys(script_), "the index is stale");
  }
  // By a program that knows nothing of sums.
  Write("abc", both_);
  Write("xyz", "ark:| cat >" + path_);
  EXPECT_REFUSED(Keys(script_), "the index is stale");
  // After all was removed but the index.
  Write("abc", both_);
  fs::remove(folder_ / ".m.ark.sums");
  Write("cba", archive_);
  fs::last_write_time(index_, fs::last_write_time(path_) - std::chrono::seconds(1));
  EXPECT_REFUSED(Keys(script_), "the index is stale");
}

TEST_F(Checksums, KeysMayBeRenamedAndValuesRewritten) {
  Write("abc", both_);
  Write("abc", archive_, 1);
  EXPECT_EQ(Keys(script_), "abc");
  EXPECT_EQ(Keys("scp:sed s/^/x-/ " + index_ + " |"), "x-ax-bx-c");
  const std::string swapped =
      folder_.Put("swapped", ReadFile("sed 's/^a/B/; s/^b/a/; s/^B/b/' " + index_ + " |"));
  EXPECT_EQ(Keys("scp:" + swapped), "bac");
}

TEST_F(Checksums, ArchivesMayBeMovedReplacedAndExtended) {
  Write("abc", archive_);
  Write("axc", "ark:" + folder_ / "next.ark");
  fs::rename(folder_ / "next.ark", path_);
  EXPECT_EQ(Keys(archive_), "axc");

  Write("abc", both_);
  Write("abc", "ark:| cat >" + path_, 1);
  EXPECT_EQ(Keys(archive_) + Keys(script_), "abcabc");

  Write("ab", archive_);
  Write("c", "ark:| cat >>" + path_);
  EXPECT_EQ(Keys(archive_) + Keys(script_), "abcabc");

  Write("ab", "ark,t:" + path_);
  EXPECT_FALSE(FileExists(folder_ / ".m.ark.sums"));
}

}  // namespace
}  // namespace jebena
