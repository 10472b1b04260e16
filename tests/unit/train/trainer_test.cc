#include <atomic>

#include "base/files.h"
#include "compute/cpu/cpu_device.h"
#include "nnet/model.h"
#include "support/networks.h"
#include "support/toy_chain.h"
#include "table/table.h"
#include "train/chain_trainer.h"
#include "train/checkpoint.h"
#include "train/combine.h"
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

ChainTrainerOptions ToyOptions() {
  ChainTrainerOptions options;
  options.chain = {.leaky_hmm_coefficient = 0.1F, .xent_regularize = 0.1F};
  return options;
}

Network TrainToy(int threads, int steps) {
  CpuDevice device(threads);
  ChainTrainer trainer(device, NetworkFrom(SmallTdnnfConfig(kToyPdfs)), ToyDenominator(), ToyOptions());
  for (int step = 0; step < steps; ++step)
    trainer.Train("toy", ToyMinibatch(20, 12 + step % 2 * 3, Random(step, "toy")));
  return trainer.Finish();
}

double ToyObjective(const Network& network) {
  CpuDevice device(1);
  Engine engine(device, network);
  ChainRunner runner(engine, ToyDenominator(), ToyOptions().chain);
  const ChainScore score =
      runner.Evaluate(runner.Load(ToyMinibatch(30, 12, Random(0, "held out")), Mode::kInference));
  return score.log_probability / score.frames;
}

TEST(ChainTrainer, LearnsAndGivesTheSameBytesOnAnyNumberOfThreads) {
  const Network trained = TrainToy(1, 30);
  EXPECT_GT(ToyObjective(trained), ToyObjective(TrainToy(1, 1)) + 0.5);
  for (const int threads : {2, 3})
    EXPECT_TRUE(Encoded(TrainToy(threads, 30), true) == Encoded(trained, true));
}

void ExpectResumesToTheSameBytes(const ChainTrainerOptions& options) {
  const ScratchFolder folder;
  CpuDevice device(1);
  const Network first = NetworkFrom(SmallTdnnfConfig(kToyPdfs));
  const Checkpoint checkpoint{folder / "checkpoint", 7};
  ChainTrainer unbroken(device, first, ToyDenominator(), options);
  for (int step = 0; step < 20; ++step) {
    ChainTrainer reborn(device, first, ToyDenominator(), options);
    EXPECT_EQ(checkpoint.Restore(reborn).value_or(Checkpoint::Position{}).minibatches, step);
    for (ChainTrainer* trainer : {&unbroken, &reborn})
      trainer->Train("toy", ToyMinibatch(5, 12, Random(step, "toy")));
    checkpoint.Save(reborn, {step + 1, 0});
  }
  Checkpoint{folder / "unbroken", 7}.Save(unbroken, {20, 0});
  std::string bytes = ReadFile(checkpoint.file);
  EXPECT_TRUE(bytes == ReadFile(folder / "unbroken"));

  EXPECT_FALSE((Checkpoint{checkpoint.file, 8}.Restore(unbroken)));
  EXPECT_FALSE((Checkpoint{folder.Put("cut", bytes.substr(0, bytes.size() - 9)), 7}.Restore(unbroken)));
  bytes[bytes.size() / 2] ^= 4;
  EXPECT_FALSE((Checkpoint{folder.Put("flipped", bytes), 7}.Restore(unbroken)));
}

TEST(ChainTrainer, GoesOnFromACheckpointToTheSameBytes) {
  ChainTrainerOptions options = ToyOptions();
  options.optimizer.momentum = 0.5;
  ExpectResumesToTheSameBytes(options);
  options.backstitch_scale = 0.5;
  options.backstitch_interval = 2;
  EXPECT_REFUSED(ExpectResumesToTheSameBytes(options), "do not go together");
  options.optimizer.momentum = 0;
  ExpectResumesToTheSameBytes(options);
}

TEST(ChainTrainer, AStepAllocatesNothing) {
  CpuDevice device(2);
  ChainTrainer trainer(device, NetworkFrom(SmallTdnnfConfig(kToyPdfs)), ToyDenominator(), ToyOptions());
  for (int step = 0; step < 16; ++step) {
    Computation& computation = trainer.Load(ToyMinibatch(20, 12, Random(step, "toy")));
    const int64_t before = allocations;
    ASSERT_TRUE(trainer.Step(computation));
    // The first step sizes the scratch space.
    EXPECT_EQ(allocations > before, step == 0) << step;
  }
}

TEST(ChainTrainer, SkipsAMinibatchThatIsNotFinite) {
  CpuDevice device(1);
  ChainExample bad = ToyMinibatch(20, 12, Random(9, "toy"));
  Matrix features = bad.inputs[0].features.ToMatrix();
  features(20, 0) = NAN;
  bad.inputs[0].features = features;
  ChainTrainer trainer(device, NetworkFrom(SmallTdnnfConfig(kToyPdfs)), ToyDenominator(), ToyOptions());
  trainer.Train("good", ToyMinibatch(20, 12, Random(0, "toy")));
  trainer.Train("bad", bad);
  EXPECT_TRUE(Encoded(trainer.Finish(), true) == Encoded(TrainToy(1, 1), true));
  EXPECT_REFUSED(for (int i = 0; i < 4; ++i) trainer.Train("bad", bad), "in a row");
}

TEST(ChainTrainer, NamesMissingContext) {
  CpuDevice device(1);
  ChainExample shifted = ToyMinibatch(2, 5, Random(0, "toy"));
  for (Index& index : shifted.inputs[0].indexes) index.t += 2;
  ChainTrainer trainer(device, NetworkFrom(SmallTdnnfConfig(kToyPdfs)), ToyDenominator(), ToyOptions());
  EXPECT_REFUSED(trainer.Train("shifted", shifted),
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
  EXPECT_TRUE(std::get<Affine>(combined.components[0].component).parameters ==
              std::get<Affine>(good.components[0].component).parameters);
  EXPECT_EQ(std::get<BatchNorm>(combined.components[combined.ComponentIndex("b3")].component).count, 30 * 12);
}

// Kaldi draws its own numbers for the orthonormal constraint, so only the other components can match; and
// those only nearly, as three passes do not quite erase the arbitrary start of the natural gradient.
TEST(ChainTrainer, TakesKaldisFirstStep) {
  SKIP_WITHOUT_SHARED();
  Network before = ReadNetwork(Fixture("chain/final.mdl"));
  before.ForEach<Affine>(
      [](const std::string&, Affine& c) { c.learning_rate = 0.001F * c.learning_rate_factor; });
  const Network kaldi = ReadNetwork(Fixture("chain/step1.raw"));
  CpuDevice device(2);
  ChainTrainerOptions options = ToyOptions();
  options.apply_deriv_weights = false;
  ChainTrainer trainer(device, before, ReadFst(Fixture("chain/den.fst")), options);
  for (const auto& [key, minibatch] : SequentialReader<ChainExample>("ark:" + Fixture("egs/merged.ark"))) {
    trainer.Train(key, minibatch);
  }
  const Network& ours = trainer.Finish();
  before.ForEach<Affine>([&](const std::string& name, const Affine& start) {
    if (!start.is_trainable() || start.orthonormal_constraint != 0) return;
    const auto values = [&](const Network& n) {
      return std::get<Affine>(n.components[n.ComponentIndex(name)].component).parameters.values();
    };
    double step = 0, error = 0;
    for (size_t i = 0; i < start.parameters.values().size(); ++i) {
      step += std::pow(values(kaldi)[i] - start.parameters.data()[i], 2);
      error += std::pow(values(ours)[i] - values(kaldi)[i], 2);
    }
    EXPECT_LT(std::sqrt(error / step), 0.05) << name;
  });
}

}  // namespace
}  // namespace jebena
