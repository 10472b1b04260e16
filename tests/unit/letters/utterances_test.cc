#include "letters/utterances.h"

#include <filesystem>
#include <fstream>
#include <thread>

#include "base/files.h"
#include "letters/data_check.h"
#include "letters/make_model.h"
#include "signals.h"
#include "support/support.h"

namespace jebena {
namespace {

class LetterData : public ::testing::Test {
 protected:
  LetterData() {
    options_.alphabet_file = folder_.Put("alphabet.txt", " \na\nb\n");
    options_.deepspeech.hidden = 4;
    model_ = MakeLetterModel(options_);
  }

  // Utterance i is a tone with 10 + i frames.
  std::string MakeSet(const std::string& name, const std::vector<std::string>& texts) const {
    MakeFolder(folder_ / name);
    std::string scp, text;
    for (int i = 0; i < texts.size(); ++i) {
      const std::string wav = folder_ / fmt::format("{}.wav", i);
      WriteObject(wav, AudioOfSignal(Tone(300 + 100 * i, 512 + 320 * (9 + i))));
      scp += fmt::format("u{} {}\n", i, wav);
      text += fmt::format("u{} {}\n", i, texts[i]);
    }
    folder_.Put(name + "/wav.scp", scp);
    folder_.Put(name + "/text", text);
    return folder_ / name;
  }

  UtteranceOptions Cached() const { return {"", folder_ / "cache", false}; }

  std::vector<std::string> CacheFiles() const {
    std::vector<std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_ / "cache")) {
      // The smaller ones are about whole sets.
      if (entry.is_regular_file() && entry.file_size() > 500) files.push_back(entry.path());
    }
    return files;
  }

  void ExpectCacheChangesNothing(const std::string& set) const {
    const Utterances plain(model_, set, {}), cached(model_, set, Cached());
    ASSERT_EQ(cached.size(), plain.size());
    EXPECT_EQ(cached.digest(), plain.digest());
    for (int i = 0; i < plain.size(); ++i) {
      EXPECT_EQ(cached[i].frames, plain.Features(i).rows());
      EXPECT_EQ(cached.Features(i), plain.Features(i));
    }
  }

  ScratchFolder folder_;
  ModelOptions options_;
  LetterModel model_;
};

TEST_F(LetterData, TooLongATargetIsLeftOut) {
  // Six equal letters need eleven frames.
  const Utterances utterances(model_, MakeSet("set", {"aaaaaa", "aaaaaa", ""}), {});
  ASSERT_EQ(utterances.size(), 2);
  EXPECT_EQ(utterances.left_out(), 1);
  EXPECT_EQ(utterances[0].id, "u1");
  EXPECT_EQ(utterances[0].target.size(), 6);
  EXPECT_REFUSED(Utterances(model_, MakeSet("set", {"aaaaaa"}), {}), "none of the 1 utterances");
}

TEST_F(LetterData, BadAudioFailsUnlessItIsSkipped) {
  const std::string set = MakeSet("set", {"a", "b", "a b"});
  const Utterances before(model_, set, {});
  folder_.Put("0.wav", "");
  std::filesystem::remove(folder_ / "2.wav");
  EXPECT_REFUSED(Utterances(model_, set, {}), "2 of 3 utterances cannot be read");
  EXPECT_EQ(Utterances(model_, set, {"", "", true}).size(), 1);
  EXPECT_REFUSED(before.Features(0), "has changed since the run began");
}

TEST_F(LetterData, TheCacheChangesNothing) {
  ExpectCacheChangesNothing(MakeSet("few", {"a"}));
  const std::string set = MakeSet("all", {"a", "b", "ab"});
  ExpectCacheChangesNothing(set);
  const std::vector<std::string> files = CacheFiles();
  ASSERT_EQ(files.size(), 3);

  std::filesystem::resize_file(files[0], 100);
  for (const int i : {1, 2}) {
    std::string bytes = ReadFile(files[i]);
    bytes[i == 1 ? 1 : 200] ^= 1;
    WriteFile(files[i], bytes);
  }
  ExpectCacheChangesNothing(set);

  const uint64_t digest = Utterances(model_, set, Cached()).digest();
  WriteObject(folder_ / "0.wav", AudioOfSignal(Tone(900, 512 + 320 * 9)));
  EXPECT_NE(Utterances(model_, set, Cached()).digest(), digest);
  ExpectCacheChangesNothing(set);
  model_.features.normalize = "dimension";
  ExpectCacheChangesNothing(set);
  EXPECT_EQ(CacheFiles().size(), 7);
}

TEST_F(LetterData, JobsShareACache) {
  const std::string set = MakeSet("set", {"a", "b", "ab", "ba"});
  std::vector<std::thread> jobs(3);
  for (std::thread& job : jobs) job = std::thread([&] { ExpectCacheChangesNothing(set); });
  for (std::thread& job : jobs) job.join();
  EXPECT_EQ(CacheFiles().size(), 4);
  // Then the audio is not needed again.
  const Utterances utterances(model_, set, Cached());
  std::filesystem::remove(folder_ / "0.wav");
  EXPECT_EQ(utterances.Features(0).rows(), 10);
}

TEST_F(LetterData, SettledAudioIsNotReadAgainUntilItChanges) {
  const std::string set = MakeSet("set", {"a", "b"});
  std::this_thread::sleep_for(std::chrono::milliseconds(2100));
  const uint64_t digest = Utterances(model_, set, Cached()).digest();
  for (const std::string& file : CacheFiles()) std::filesystem::remove(file);
  EXPECT_EQ(Utterances(model_, set, Cached()).digest(), digest);
  EXPECT_EQ(CacheFiles().size(), 0);
  ExpectCacheChangesNothing(set);

  // Other samples under the same name, size and time of modification.
  const auto modified = std::filesystem::last_write_time(folder_ / "1.wav");
  std::fstream(folder_ / "1.wav").seekp(100).put('x');
  std::filesystem::last_write_time(folder_ / "1.wav", modified);
  std::this_thread::sleep_for(std::chrono::milliseconds(2100));
  EXPECT_NE(Utterances(model_, set, Cached()).digest(), digest);
}

TEST_F(LetterData, SegmentsAreCut) {
  const std::string set = MakeSet("set", {"a"});
  folder_.Put("set/segments", "x u0 0 0.1\ny u0 0.1 -1\n");
  folder_.Put("set/text", "x a\ny b\n");
  ExpectCacheChangesNothing(set);
  EXPECT_DOUBLE_EQ(Utterances(model_, set, Cached())[1].seconds, 0.112);
}

TEST_F(LetterData, AugmentationIsFreshEachEpochAndRepeatable) {
  const std::string set = MakeSet("set", {"aaaab"});
  UtteranceOptions options = Cached();
  options.augment = "tempo[p=0.7,factor=1.2~0.7] add[stddev=0.1]";
  const Utterances one(model_, set, options, 1), same(model_, set, {options.augment, "", false}, 1);
  EXPECT_NE(one.Features(0, 0, 0), Utterances(model_, set, options, 2).Features(0, 0, 0));
  int least = 99;
  for (int epoch = 0; epoch < 20; ++epoch) {
    const Matrix features = one.Features(0, epoch, 0);
    EXPECT_EQ(features, same.Features(0, epoch, 0));
    EXPECT_NE(features, one.Features(0, epoch + 1, 0));
    EXPECT_EQ(features.rows(), one.Frames(0, epoch, 0));
    EXPECT_LE(features.rows(), one[0].most_frames);
    least = std::min(least, features.rows());
  }
  EXPECT_EQ(least, 8);
}

TEST_F(LetterData, ModelsSurviveTheirFiles) {
  options_.alphabet = {"asg", "", 1, "|"};
  options_.transition_diagonal = 4;
  const LetterModel model = MakeLetterModel(options_);
  EXPECT_EQ(model.transitions(2, 2), 4);
  EXPECT_EQ(Encoded(Decoded<LetterModel>(Encoded(model, true), true), true), Encoded(model, true));
  EXPECT_EQ(Describe(Decoded<LetterModel>(Encoded(model, false), false)), Describe(model));
  std::string newer = Encoded(model, false);
  newer.replace(newer.find("<Version> 1"), 11, "<Version> 4");
  EXPECT_REFUSED(Decoded<LetterModel>(newer, false), "version 4");
  ExpectSurvivesDamage(model, 30);
}

TEST_F(LetterData, FineTuningKeepsTheFirstLayers) {
  ModelOptions options;
  options.source_model = folder_ / "source.mdl";
  WriteObject(options.source_model, model_);
  options.seed = 1;
  EXPECT_EQ(Encoded(MakeLetterModel(options), true), Encoded(model_, true));
  options.alphabet_file = folder_.Put("twi.txt", " \na\nɛ\nɔ\n");
  EXPECT_REFUSED(MakeLetterModel(options), "--drop-source-layers=1");

  options.drop_layers = 2;
  const LetterModel tuned = MakeLetterModel(options);
  EXPECT_EQ(tuned.network.DimOf(Node::kOutput, "output"), 5);
  std::vector<bool> kept;
  for (const Component& component : tuned.network.components) {
    if (!component.is_trainable()) continue;
    const Component& old = model_.network.components[model_.network.ComponentIndex(component.name)];
    const bool is_kept = component.parameters[0].values == old.parameters[0].values;
    if (component.name.starts_with("layer")) kept.push_back(is_kept);
    EXPECT_TRUE(!component.name.starts_with("lstm") || is_kept);
  }
  EXPECT_THAT(kept, ::testing::ElementsAre(true, true, true, false, false));

  options.deepspeech.hidden = 5;
  EXPECT_REFUSED(MakeLetterModel(options), "differs in kind or shape");
  options.step_ms = 10;
  EXPECT_REFUSED(MakeLetterModel(options), "trained on other features");
}

TEST(LittleData, IsWarnedOf) {
  EXPECT_THAT(LittleDataWarning(47'200'000, 3 * 3600), ::testing::HasSubstr("3h00m of speech is too little"));
  EXPECT_EQ(LittleDataWarning(3'900'000, 5 * 3600), "");
}

}  // namespace
}  // namespace jebena
