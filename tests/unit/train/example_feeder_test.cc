#include <atomic>

#include "base/files.h"
#include "device/cpu/cpu_device.h"
#include "model/edit.h"
#include "model/model.h"
#include "support/networks.h"
#include "support/toy_chain.h"
#include "table/table.h"
#include "train/chain/combine.h"
#include "train/chain/example_feeder.h"
#include "train/chain/job_checkpoint.h"
#include "wfst/fst_io.h"

namespace {
std::atomic<int64_t> allocations = 0;
}

// Counts the allocations of the whole program. The address sanitizer would bring its own of the first form.
void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace jebena {
namespace {

ChainJobOptions ToyOptions() {
  ChainJobOptions options;
  options.chain = {.leaky_hmm_coefficient = 0.1F, .xent_regularize = 0.1F};
  return options;
}

Network TrainToy(int threads, int steps) {
  CpuDevice device(threads);
  ExampleFeeder trainer(device, NetworkFrom(SmallTdnnfConfig(kToyPdfs)), ToyDenominator(), ToyOptions());
  for (int step = 0; step < steps; ++step)
    trainer.Train(trainer.Prepare("toy", ToyMinibatch(20, 12 + step % 2 * 3, Random(step, "toy"))));
  return trainer.Finish();
}

double ToyObjective(Network network) {
  CpuDevice device(1);
  Engine engine(device, network.Compile());
  Lfmmi criterion(device, ToyDenominator(), kToyPdfs, ToyOptions().chain);
  const Score score =
      ScoreExample(ToyMinibatch(30, 12, Random(0, "held out")), Mode::kInference, criterion, engine);
  return score.log_probability / score.frames;
}

TEST(ExampleFeeder, LearnsAndGivesTheSameBytesOnAnyNumberOfThreads) {
  const Network trained = TrainToy(1, 30);
  EXPECT_GT(ToyObjective(trained), ToyObjective(TrainToy(1, 1)) + 0.5);
  for (const int threads : {2, 3})
    EXPECT_TRUE(Encoded(TrainToy(threads, 30), true) == Encoded(trained, true));
}

void ExpectResumesToTheSameBytes(const ChainJobOptions& options) {
  const ScratchFolder folder;
  CpuDevice device(1);
  const Network first = NetworkFrom(SmallTdnnfConfig(kToyPdfs));
  const JobCheckpoint checkpoint{folder / "checkpoint", 7};
  ExampleFeeder unbroken(device, first, ToyDenominator(), options);
  for (int step = 0; step < 20; ++step) {
    ExampleFeeder reborn(device, first, ToyDenominator(), options);
    EXPECT_EQ(checkpoint.Restore(reborn).value_or(JobCheckpoint::Position{}).minibatches, step);
    for (ExampleFeeder* trainer : {&unbroken, &reborn})
      trainer->Train(trainer->Prepare("toy", ToyMinibatch(5, 12, Random(step, "toy"))));
    checkpoint.Save(reborn, {step + 1, 0});
  }
  JobCheckpoint{folder / "unbroken", 7}.Save(unbroken, {20, 0});
  std::string bytes = ReadFile(checkpoint.file);
  EXPECT_TRUE(bytes == ReadFile(folder / "unbroken"));

  EXPECT_FALSE((JobCheckpoint{checkpoint.file, 8}.Restore(unbroken)));
  EXPECT_FALSE((JobCheckpoint{folder.Put("cut", bytes.substr(0, bytes.size() - 9)), 7}.Restore(unbroken)));
  bytes[bytes.size() / 2] ^= 4;
  EXPECT_FALSE((JobCheckpoint{folder.Put("flipped", bytes), 7}.Restore(unbroken)));
}

TEST(ExampleFeeder, GoesOnFromACheckpointToTheSameBytes) {
  ChainJobOptions options = ToyOptions();
  options.optimizer.momentum = 0.5;
  ExpectResumesToTheSameBytes(options);
  options.backstitch_scale = 0.5;
  options.backstitch_interval = 2;
  EXPECT_REFUSED(ExpectResumesToTheSameBytes(options), "do not go together");
  options.optimizer.momentum = 0;
  ExpectResumesToTheSameBytes(options);
  options.backstitch_scale = 0;
  options.optimizer.name = "adam";
  ExpectResumesToTheSameBytes(options);
}

TEST(ExampleFeeder, AStepAllocatesNothing) {
  CpuDevice device(2);
  ExampleFeeder trainer(device, NetworkFrom(SmallTdnnfConfig(kToyPdfs)), ToyDenominator(), ToyOptions());
  for (int step = 0; step < 16; ++step) {
    const ChainBatch minibatch = trainer.Prepare("toy", ToyMinibatch(20, 12, Random(step, "toy")));
    Computation& computation = trainer.Load(minibatch);
    const int64_t before = allocations;
    ASSERT_TRUE(trainer.Step(minibatch, computation));
    // The first step sizes the scratch space.
    EXPECT_EQ(allocations > before, step == 0) << step;
  }
}

TEST(ExampleFeeder, SkipsAMinibatchThatIsNotFinite) {
  CpuDevice device(1);
  ChainExample bad = ToyMinibatch(20, 12, Random(9, "toy"));
  Matrix features = bad.inputs[0].features.ToMatrix();
  features(20, 0) = NAN;
  bad.inputs[0].features = features;
  ExampleFeeder trainer(device, NetworkFrom(SmallTdnnfConfig(kToyPdfs)), ToyDenominator(), ToyOptions());
  trainer.Train(trainer.Prepare("good", ToyMinibatch(20, 12, Random(0, "toy"))));
  trainer.Train(trainer.Prepare("bad", bad));
  EXPECT_TRUE(Encoded(trainer.Finish(), true) == Encoded(TrainToy(1, 1), true));
  EXPECT_REFUSED(for (int i = 0; i < 4; ++i) trainer.Train(trainer.Prepare("bad", bad)), "in a row");
}

TEST(ExampleFeeder, NamesMissingContext) {
  CpuDevice device(1);
  ChainExample shifted = ToyMinibatch(2, 5, Random(0, "toy"));
  for (Index& index : shifted.inputs[0].indexes) index.t += 2;
  ExampleFeeder trainer(device, NetworkFrom(SmallTdnnfConfig(kToyPdfs)), ToyDenominator(), ToyOptions());
  EXPECT_REFUSED(trainer.Train(trainer.Prepare("shifted", shifted)),
                 "minibatch 'shifted': the network needs 'input' at frame -5");
}

TEST(Combine, LeavesOutAModelThatDoesHarm) {
  const ScratchFolder folder;
  const Network good = TrainToy(1, 30);
  WriteObject(folder / "good", good);
  WriteObject(folder / "bad", NetworkFrom(SmallTdnnfConfig(kToyPdfs), 2));
  CpuDevice device(1);
  const Network combined =
      CombineNetworks(device, {folder / "good", folder / "bad"}, ToyDenominator(),
                      {ToyMinibatch(30, 12, Random(1, "combine"))}, {ToyOptions().chain});
  EXPECT_TRUE(combined.components[0].parameters[0].values == good.components[0].parameters[0].values);
  EXPECT_EQ(combined.components[combined.ComponentIndex("b3")].statistics[0].count, 30 * 12);
}

TEST(Examples, ScoreAsInKaldi) {
  SKIP_WITHOUT_SHARED();
  CpuDevice device(2);
  Network network = ReadNetwork(Fixture("chain/final.mdl"));
  Engine engine(device, network.Compile());
  Lfmmi criterion(device, ReadFst(Fixture("chain/den.fst")), network.DimOf(Node::kOutput, "output"),
                  {.leaky_hmm_coefficient = 0.1F, .xent_regularize = 0.1F});
  const ChainExample minibatch =
      (*SequentialReader<ChainExample>("ark:" + Fixture("egs/merged.ark")).begin()).value;
  // The figures of compute_prob.txt and step1.txt.
  for (const auto& [mode, chain, xent] :
       {std::tuple{Mode::kInference, -0.0394339, -0.75613}, {Mode::kTraining, -0.0396806, -0.771413}}) {
    const Score score = ScoreExample(minibatch, mode, criterion, engine);
    EXPECT_EQ(score.frames, 1360);
    EXPECT_NEAR(score.log_probability / score.frames, chain, 1e-5);
    EXPECT_NEAR(score.cross_entropy / score.frames, xent, 1e-5);
  }
}

// Kaldi draws its own numbers for the orthonormal constraint, so only the other components can match; and
// those only nearly, as three passes do not quite erase the arbitrary start of the natural gradient.
TEST(ExampleFeeder, TakesKaldisFirstStep) {
  SKIP_WITHOUT_SHARED();
  Network before = ReadNetwork(Fixture("chain/final.mdl"));
  EditOptions edit;
  edit.learning_rate = 0.001F;
  edit.Apply(before);
  const Network kaldi = ReadNetwork(Fixture("chain/step1.raw"));
  CpuDevice device(2);
  ChainJobOptions options = ToyOptions();
  options.apply_deriv_weights = false;
  ExampleFeeder trainer(device, before, ReadFst(Fixture("chain/den.fst")), options);
  for (const auto& [key, minibatch] : SequentialReader<ChainExample>("ark:" + Fixture("egs/merged.ark"))) {
    trainer.Train(trainer.Prepare(key, minibatch));
  }
  const Network& ours = trainer.Finish();
  for (const Component& component : before.components) {
    if (!component.is_trainable() || component.parameters[0].rules.orthonormal != 0) continue;
    const std::string& name = component.name;
    const auto values = [&](const Network& n) {
      return n.components[n.ComponentIndex(name)].parameters[0].values.values();
    };
    double step = 0, error = 0;
    for (size_t i = 0; i < values(before).size(); ++i) {
      step += std::pow(values(kaldi)[i] - values(before)[i], 2);
      error += std::pow(values(ours)[i] - values(kaldi)[i], 2);
    }
    EXPECT_LT(std::sqrt(error / step), 0.05) << name;
  }
}

}  // namespace
}  // namespace jebena
