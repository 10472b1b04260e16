#include "train/chain/training_job.h"

#include <filesystem>
#include <future>

#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/system.h"
#include "model/model.h"
#include "table/table.h"
#include "train/chain/chain2.h"
#include "train/chain/job_checkpoint.h"
#include "train/training_loop.h"
#include "wfst/fst_io.h"

namespace jebena {
namespace {

// The whole of the supervision would cost more than it is worth: other examples have other features.
void AddToDigest(const ChainExample& minibatch, Digest& digest) {
  Writer out = digest.writer();
  for (const ExampleInput& input : minibatch.inputs) input.features.Write(out.Int(input.indexes[0].t));
  out.Int(minibatch.outputs[0].supervision.fst.num_states());
}

class TrainingJob {
 public:
  TrainingJob(const TrainingJobOptions& options, const TrainingJobFiles& files, Device& device)
      : options_(options), files_(files), device_(device), minibatches_(files.examples) {
    Network network =
        options.trainer.is_chain2 ? ReadChain2Network(files.network) : ReadNetwork(files.network);
    const Fst den = ReadFst(files.denominator);
    Digest job;
    Writer out = job.writer();
    network.Write(out);
    Codec<Fst>::Write(out, den);
    options.trainer.WriteWhatMatters(out);
    checkpoint_ = {options.checkpoint, job.value()};
    trainer_.emplace(device_, std::move(network), den, options.trainer);
  }

  void DryRun() {
    const auto first = NextBatch();
    if (!first) Fail("{} has no examples", files_.examples);
    LogPlan(*first);
  }

  void Run() {
    // An output that cannot be written should fail before the work, not after it.
    Output output(files_.output);
    if (options_.checkpoint.empty() && !output.is_stream()) checkpoint_.file = output.name() + ".checkpoint";
    if (options_.checkpoint_interval == 0) checkpoint_.file.clear();
    Resume();
    TrainToTheEnd();
    const int64_t seen = trainer_->examples_seen();
    if (options_.expected_examples > 0 && seen != options_.expected_examples) {
      Fail("{} held {} examples, but {} were expected", files_.examples, seen, options_.expected_examples);
    }
    Writer out = BeginWriting(&output.buffer(), Framing::kMarked, options_.binary);
    Network& trained = trainer_->Finish();
    if (options_.trainer.is_chain2) SwapChain2Outputs(trained);
    trained.Write(out);
    output.Commit();
    if (!checkpoint_.file.empty()) std::filesystem::remove(checkpoint_.file);
    Log("Wrote raw model to {}", files_.output);
  }

 private:
  std::optional<ChainBatch> NextBatch() {
    std::optional<Entry<ChainExample>> entry = minibatches_.Next();
    if (!entry) return std::nullopt;
    if (options_.trainer.is_chain2) CheckChain2Key(entry->key);
    return trainer_->Prepare(std::move(entry->key), std::move(entry->value));
  }

  void LogPlan(const ChainBatch& first) {
    const ChainPlan& plan = trainer_->PlanFor(first.request);
    const double steps = static_cast<double>(options_.expected_examples - trainer_->examples_seen()) /
                         static_cast<double>(plan.largest.lengths.size());
    Log("Plan: {} of disk for the model and {} for a checkpoint{}", FormatBytes(trainer_->ModelBytes()),
        FormatBytes(trainer_->CheckpointBytes()),
        steps > 0 ? "; about " + FormatDuration(steps * plan.seconds) + " in all" : "");
  }

  void Resume() {
    const auto saved = checkpoint_.file.empty() ? std::nullopt : checkpoint_.Restore(*trainer_);
    if (!saved) return;
    while (position_.minibatches < saved->minibatches) {
      const auto entry = minibatches_.Next();
      if (!entry) break;
      Count(entry->value);
    }
    if (position_.minibatches != saved->minibatches || position_.digest != saved->digest) {
      Fail("{} was made on other examples; give the same ones, or remove it to start afresh",
           checkpoint_.file);
    }
    Log("Going on from {}, after {} minibatches", checkpoint_.file, position_.minibatches);
  }

  void Count(const ChainExample& minibatch) {
    if (!checkpoint_.file.empty()) AddToDigest(minibatch, examples_digest_);
    position_ = {position_.minibatches + 1, examples_digest_.value()};
  }

  std::string Save() {
    checkpoint_.Save(*trainer_, position_);
    return fmt::format("{} after {} minibatches", checkpoint_.file, position_.minibatches);
  }

  void TrainToTheEnd() {
    Saver saver =
        checkpoint_.file.empty() ? Saver() : Saver(options_.checkpoint_interval, [&] { return Save(); });
    Progress progress("examples", options_.expected_examples - trainer_->examples_seen());
    const Stopwatch clock;
    double waiting = 0;
    const double worked_before = ThreadSeconds();
    // A GPU's next batch is made during the step. Otherwise another thread reads only so that this one can
    // hear a signal.
    const bool reads_ahead = device_.own_memory().has_value();
    const auto start = [&] {
      return std::async(reads_ahead || saver.saves() ? std::launch::async : std::launch::deferred,
                        [&] { return NextBatch(); });
    };
    std::future<std::optional<ChainBatch>> next;
    const auto fetch = [&] { return next.valid() ? std::move(next) : start(); };
    RunTrainingLoop(saver, fetch, [&](const std::optional<ChainBatch>& batch, double waited) {
      waiting += waited;
      if (reads_ahead) next = start();
      if (progress.done() == 0) LogPlan(*batch);
      const bool learned = trainer_->Train(*batch);
      Count(batch->example);
      progress.Advance(batch->example.outputs[0].supervision.num_sequences);
      return learned;
    });
    Log("Waited for examples for {:.2f} of {:.2f} seconds", waiting, clock.Seconds());
    Log("The job took {:.0f} ms to start, and its main thread then {:.3f} CPU seconds",
        1000 * (since_start_.Seconds() - clock.Seconds()), ThreadSeconds() - worked_before);
  }

  Stopwatch since_start_;
  const TrainingJobOptions& options_;
  const TrainingJobFiles& files_;
  Device& device_;
  SequentialReader<ChainExample> minibatches_;
  std::optional<ExampleFeeder> trainer_;
  JobCheckpoint checkpoint_{};
  JobCheckpoint::Position position_;
  Digest examples_digest_;
};

}  // namespace

void TrainingJobOptions::Register(Options& options) {
  device.Register(options);
  trainer.Register(options);
  options.Add("binary", &binary, "Write the binary form");
  options.Add("dry-run", &dry_run, "Log the plan of memory, disk and time for the first minibatch, and stop");
  options.Add("workers", &workers,
              "Let an nnet3-chain-worker that watches this folder run the job, if the folder exists");
  options.Add("checkpoint", &checkpoint, "Where to save the job's state; by default beside an output file");
  options.Add("checkpoint-interval", &checkpoint_interval, "Seconds between checkpoints; 0 for none at all");
  options.Add("expected-examples", &expected_examples,
              "If positive, any other number of examples is an error");
}

void RunTrainingJob(const TrainingJobOptions& options, const TrainingJobFiles& files, Device& device) {
  if (options.checkpoint_interval < 0) Fail("--checkpoint-interval must not be negative");
  TrainingJob job(options, files, device);
  options.dry_run ? job.DryRun() : job.Run();
}

}  // namespace jebena
