#include "train/chain/schedule.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "chain/minibatch_rules.h"
#include "train/chain/dropout_schedule.h"

namespace jebena {
namespace {

// "150=64,32/300=1:32" becomes "150=32,16/300=1:16".
std::string HalveSizes(const std::string& rules) {
  std::string halved;
  for (size_t begin = 0; begin < rules.size();) {
    const size_t end = std::min(rules.find_first_of("=/,:", begin), rules.size());
    const int number = Parse<int>(rules.substr(begin, end - begin));
    halved += std::to_string(rules[end] == '=' ? number : std::max(number / 2, 1)) + rules.substr(end, 1);
    begin = end + 1;
  }
  return halved;
}

// The models of the last half epoch, thinned out if they are many, and more if they are few; but never those
// of the first half of training.
void MarkCombined(const ScheduleOptions& options, std::vector<Iteration>& schedule) {
  const int iterations = static_cast<int>(schedule.size());
  const int half_epoch =
      options.num_archives * options.frame_subsampling_factor / options.num_jobs_final / 2 + 1;
  const int span = std::min(std::max(half_epoch, options.max_models_combine), iterations / 2);
  const int step = std::max(span / options.max_models_combine, 1);
  for (int i = iterations - span; i < iterations; i += step) schedule[i].combined = true;
  schedule.back().combined = true;
}

// Averaging n models takes the noise out of their updates, but each job learns less from its data than it
// would in sequence. One job makes do with 1 / sqrt(n) of the epochs; at sqrt(n) times the effective rate it
// still covers the same distance, the sum of rate times data.
ScheduleOptions ForOneJob(ScheduleOptions o) {
  const double gain = std::sqrt((o.num_jobs_initial + o.num_jobs_final) / 2.0);
  const double epochs = std::max(o.num_epochs / gain, std::min(o.num_epochs, 1.0));
  o.initial_effective_lrate *= o.num_epochs / epochs;
  o.final_effective_lrate *= o.num_epochs / epochs;
  o.num_epochs = epochs;
  o.num_jobs_initial = o.num_jobs_final = 1;
  return o;
}

void CheckSchedule(const ScheduleOptions& o) {
  constexpr double kMostPasses = 1e8;
  if (o.num_archives < 1 || o.frame_subsampling_factor < 1 || o.max_models_combine < 1) {
    Fail("--num-archives, --frame-subsampling-factor and --max-models-combine must be at least 1");
  }
  if (o.num_jobs_initial < 1 || o.num_jobs_final < o.num_jobs_initial) {
    Fail("the number of jobs must start at 1 or more, and must not fall");
  }
  const double passes = 1.0 * o.num_archives * o.frame_subsampling_factor;
  if (o.num_jobs_final > passes) {
    Fail(
        "{} jobs would repeat data within an iteration: there are {} archives with {} frame shifts each; use "
        "fewer jobs, or fewer frames per iteration",
        o.num_jobs_final, o.num_archives, o.frame_subsampling_factor);
  }
  if (!(o.num_epochs > 0) || passes * std::max(o.num_epochs, 1.0) > kMostPasses)
    Fail("the number of epochs is out of range");
  if (!(o.initial_effective_lrate > 0 && o.final_effective_lrate > 0))
    Fail("the learning rates must be positive");
  if (o.backstitch_scale < 0) Fail("the scale of backstitch must not be negative");
  const MinibatchRules valid(o.minibatch_size);
}

}  // namespace

void ScheduleOptions::Register(Options& options) {
  options.Add("num-archives", &num_archives, "Archives of examples");
  options.Add("frame-subsampling-factor", &frame_subsampling_factor,
              "An epoch reads each archive at this many shifts");
  options.Add("num-epochs", &num_epochs, "May be a fraction");
  options.Add("num-jobs-initial", &num_jobs_initial, "Jobs in the first iteration");
  options.Add("num-jobs-final", &num_jobs_final, "Jobs in the last iteration");
  options.Add("initial-effective-lrate", &initial_effective_lrate,
              "The first rate, divided by the number of jobs");
  options.Add("final-effective-lrate", &final_effective_lrate,
              "The last rate, divided by the number of jobs");
  options.Add("proportional-shrink", &proportional_shrink,
              "Each iteration scales parameters by 1 - this * rate");
  options.Add("max-param-change", &max_param_change, "The longest update; less in the first iteration");
  options.Add("minibatch-size", &minibatch_size,
              "As for nnet3-chain-merge-egs; halved in the first iteration");
  options.Add("single-job", &single_job,
              "One job throughout, with fewer epochs and a higher rate: another model");
  options.Add("max-models-combine", &max_models_combine, "About this many models are combined at the end");
  options.Add("dropout-schedule", &dropout_schedule, "Such as 0,0.5@0.5,0; docs/training.md has the syntax");
  options.Add("backstitch-training-scale", &backstitch_scale, "It rises to this over the first iterations");
}

std::string Iteration::ToString() const {
  std::string text =
      fmt::format("{} {:.12g} {:.12g} {:.12g} {:.12g} {} {}", index, learning_rate, shrink, max_param_change,
                  1.0 / static_cast<double>(jobs.size()), minibatch_size, combined);
  for (const Job& job : jobs) text += fmt::format(" {}:{}", job.archive, job.frame_shift);
  return text;
}

std::vector<Iteration> MakeSchedule(const ScheduleOptions& options) {
  const ScheduleOptions o = options.single_job ? ForOneJob(options) : options;
  CheckSchedule(o);
  const int passes = static_cast<int>(o.num_epochs * o.num_archives * o.frame_subsampling_factor);
  const int iterations = 2 * passes / (o.num_jobs_initial + o.num_jobs_final);
  if (iterations == 0)
    Fail("{} epochs of {} archives do not fill one iteration", o.num_epochs, o.num_archives);
  constexpr double kBackstitchRamp = 15;
  const DropoutSchedule dropout(o.dropout_schedule);
  std::vector<Iteration> schedule(iterations);
  for (int index = 0, done = 0; index < iterations; ++index) {
    Iteration& iteration = schedule[index];
    const int jobs = static_cast<int>(
        std::lround(o.num_jobs_initial + 1.0 * (o.num_jobs_final - o.num_jobs_initial) * index / iterations));
    const double progress = index + 1 == iterations ? 1 : 1.0 * done / passes;
    iteration.index = index;
    iteration.learning_rate = jobs * o.initial_effective_lrate *
                              std::pow(o.final_effective_lrate / o.initial_effective_lrate, progress);
    iteration.shrink = 1 - o.proportional_shrink * iteration.learning_rate;
    if (iteration.shrink <= 0.5)
      Fail("a proportional shrink of {} would halve the parameters", o.proportional_shrink);
    // A new network is fragile, so its first steps are small.
    iteration.max_param_change = index == 0 ? o.max_param_change / std::sqrt(2) : o.max_param_change;
    iteration.minibatch_size = index == 0 ? HalveSizes(o.minibatch_size) : o.minibatch_size;
    iteration.backstitch_scale = o.backstitch_scale * std::min(index / kBackstitchRamp, 1.0);
    iteration.edits = dropout.EditsAt(1.0 * done / passes);
    for (int job = 0; job < jobs; ++job, ++done) {
      const int archive = done % o.num_archives + 1;
      iteration.jobs.push_back({archive, (archive + done / o.num_archives) % o.frame_subsampling_factor});
    }
  }
  MarkCombined(o, schedule);
  return schedule;
}

}  // namespace jebena
