#include "train/chain/run_plan.h"

#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"
#include "chain/minibatch_rules.h"
#include "criteria/lfmmi.h"
#include "train/chain/chain_plan.h"

namespace jebena {

void RunPlanOptions::Register(Options& options) {
  schedule.Register(options);
  optimizer = {.name = "natural-gradient", .precondition_all = false};
  options.Add("optimizer", &optimizer.name, "As nnet3-chain-train's");
  options.Add("momentum", &optimizer.momentum, "As nnet3-chain-train's");
  options.Add("l2-regularize-factor", &optimizer.l2_regularize_factor, "As nnet3-chain-train's");
  options.Add("extra-context", &extra_context, "The frames that an example has beyond the network's context");
  options.Add("num-frames", &num_frames, "The frames of training data");
  options.Add("frames-per-iter", &frames_per_iter, "The frames of an archive");
  options.Add("chunk-width", &chunk_width, "The lengths of examples, the main one first");
  options.Add("shuffle-buffer-size", &shuffle_buffer, "The examples that a job's pipe holds");
  options.Add("xent", &xent, "Whether 'output-xent' is trained too");
  options.Add("max-memory", &max_memory, "For each job, such as 700M; by default what is free");
}

std::string RunPlan::ToString() const {
  return fmt::format(
      "memory: {}\n"
      "disk: about {} for the examples in {} archives, and {} for models\n"
      "time: about {} for {} iterations of up to {} jobs, if they share this machine{}\n",
      ChainMemoryInWords(memory), FormatBytes(examples_bytes), archives, FormatBytes(models_bytes),
      FormatDuration(seconds), iterations, most_jobs,
      cpu_seconds > 0 ? "; " + FormatDuration(cpu_seconds) + " of CPU time" : "");
}

RunPlan PlanRun(const Device& device, const Network& network, const Fst& den, const RunPlanOptions& options) {
  const std::vector<int> widths =
      InContext("--chunk-width", [&] { return ParseIntList(options.chunk_width); });
  if (options.num_frames < 1 || options.frames_per_iter < 1 || widths.empty() ||
      std::ranges::min(widths) < 1) {
    Fail("--num-frames, --frames-per-iter and --chunk-width must be positive");
  }
  RunPlan plan;
  ScheduleOptions schedule_options = options.schedule;
  plan.archives = schedule_options.num_archives =
      static_cast<int>(options.num_frames / options.frames_per_iter + 1);
  const std::vector<Iteration> schedule = MakeSchedule(schedule_options);
  plan.iterations = static_cast<int>(schedule.size());
  plan.most_jobs = static_cast<int>(schedule.back().jobs.size());

  const int step = schedule_options.frame_subsampling_factor;
  const Graph shapes = network.Shapes();
  const FrameContext context = ReachOf(shapes).context;
  const int spare_rows = options.extra_context + step / 2 * 2,
            extra_rows = context.left + context.right + spare_rows;
  const DenominatorGraph graph = MakeDenominatorGraph(den, network.DimOf(Node::kOutput, "output"));
  const MemoryLimit limit = MemoryLimit::For(device, options.max_memory);
  const double archive_frames = static_cast<double>(options.num_frames) / plan.archives;
  double seconds_per_frame = 0;
  // Twice round, because a job keeps the buffers of every shape that it has met.
  for (int round = 0; round < 2; ++round) {
    for (const int width : widths) {
      const int frames = (width + step - 1) / step;
      const int sequences =
          MinibatchRules(schedule_options.minibatch_size).Largest(frames * step + extra_rows);
      Request request{Mode::kTraining, ChainOutputNames(options.xent), 0, step,
                      std::vector(sequences, frames)};
      request.extra.left = spare_rows;
      const ChainPlan memory = PlanChainStep(device, shapes, graph, request, options.optimizer, limit,
                                             plan.memory.fixed(), archive_frames / (sequences * width));
      if (memory.peak() >= plan.memory.peak()) plan.memory = memory;
      if (width == widths[0]) seconds_per_frame = memory.seconds / (sequences * frames * step);
    }
  }

  // Features take a byte each and an index another; a numerator graph takes about 30 bytes an input frame.
  constexpr double kSupervisionBytes = 30;
  // An example's one i-vector takes two bytes a value.
  const double feature_bytes = ((network.DimOf(Node::kInput, "input") + 1.0) * (widths[0] + extra_rows + 8) +
                                2 * std::max(network.DimOf(Node::kInput, "ivector"), 0)) /
                               widths[0];
  plan.examples_bytes =
      std::llround(static_cast<double>(options.num_frames) * (feature_bytes + kSupervisionBytes));
  // Those to be combined, the last two, and a model and a checkpoint for each job.
  const int64_t model_bytes = network.NumParameters() * static_cast<int64_t>(sizeof(float));
  plan.models_bytes =
      model_bytes * (std::ranges::count(schedule, true, &Iteration::combined) + 3 + 2L * plan.most_jobs);
  // The pipe holds the shuffled examples, which are larger than on the disk, a minibatch in pieces and
  // merged, and two copies of the model. Its four programs, the runner and the shells come on top.
  constexpr int64_t kProcessesBytes = 64 << 20;
  constexpr double kGrowthInMemory = 4;
  const double held_frames =
      std::min(1.0 * options.shuffle_buffer * std::ranges::max(widths), archive_frames) +
      4.0 * static_cast<double>(plan.memory.largest.lengths.size()) * plan.memory.largest.lengths[0] * step;
  plan.job_bytes = plan.memory.host_peak() + kProcessesBytes + 2 * model_bytes +
                   std::llround(kGrowthInMemory * held_frames * (feature_bytes + kSupervisionBytes));
  // A job's programs start, copy the model about, and pass each example through the pipe.
  constexpr double kStepsToStart = 4e8, kStepsOfAParameter = 100, kStepsOfAFrame = 2000;
  const Speed speed = device.speed();
  const Work beside{.host = kStepsToStart +
                            kStepsOfAParameter * static_cast<double>(network.NumParameters()) +
                            kStepsOfAFrame * archive_frames};
  for (const Iteration& iteration : schedule)
    plan.seconds += static_cast<double>(iteration.jobs.size()) *
                    (seconds_per_frame * archive_frames + speed.Seconds(beside));
  if (!device.own_memory()) plan.cpu_seconds = plan.seconds * speed.cores;
  return plan;
}

}  // namespace jebena
