#include "engine/stream.h"

#include <deque>
#include <numeric>

#include "engine/rewrite.h"
#include "matrix/row_queue.h"

namespace jebena {
namespace {

Graph ForStream(const Graph& graph) {
  Graph needed = Rewritten(graph, WholeSequences(Mode::kInference, {1}));
  for (Graph::Node& node : needed.nodes) {
    for (Graph::Term& term : node.terms) {
      if (term.fixed_time && !needed.nodes[term.node].op && needed.nodes[term.node].name == "ivector")
        term.fixed_time = false, term.offset = 0;
    }
  }
  return needed;
}

TimeMap TimeMapOf(const Graph::Node& node) { return node.op ? node.op->time_map() : TimeMap(); }

bool NeedsNoEnd(const Graph::Node& node) {
  const TimeMap map = TimeMapOf(node);
  if (map.sums_height || std::ranges::any_of(node.terms, &Graph::Term::fixed_time)) return false;
  if (map.reach == TimeMap::kSequence || map.delay != 0) return map.chunk > 0 || map.delay < 0;
  return map.time.Padding(1) == map.time.Padding(map.time.stride);
}

// Input frames for each frame of the node.
int StrideOf(const Graph& graph, int index) {
  const Graph::Node& node = graph.nodes[index];
  if (!node.op) return 1;
  return TimeMapOf(node).time.stride *
         StrideOf(graph, node.inputs.empty() ? node.terms[0].node : node.inputs[0]);
}

Shape OneSequence(int time, int frames, int step, int cols) {
  const RowLayout::Run run{time, frames, 1};
  return {RowLayout({&run, 1}, step), cols, {1}};
}

}  // namespace

bool GraphStream::CanFollow(const Graph& graph, bool ivectors) {
  return std::ranges::all_of(ForStream(graph).nodes, [&](const Graph::Node& node) {
    return node.op ? NeedsNoEnd(node) : node.name == "input" || (ivectors && node.name == "ivector");
  });
}

MatrixView GraphStream::Track::At(int time, int count, int reader_step) const {
  const int skip = reader_step / step;
  const MatrixView all = rows.view().Rows(Before(time) - first, count > 0 ? (count - 1) * skip + 1 : 0);
  return {all.data(), count, all.cols(), all.stride() * skip};
}

GraphStream::GraphStream(Engine& engine, int time_step, int first_real_time)
    : engine_(engine),
      device_(engine.device()),
      graph_(ForStream(engine.graph())),
      tracks_(graph_.nodes.size()) {
  const int output = graph_.outputs[0].node;
  output_step_ = std::max(time_step / StrideOf(graph_, output), 1);
  Demand(output, output_step_, 0);
  for (int i = output; i >= 0; --i) {
    const Graph::Node& node = graph_.nodes[i];
    if (const TimeMap map = TimeMapOf(node); map.reach == TimeMap::kRecurrent) {
      Demand(i, -map.delay, tracks_[i].phase);
    } else if (!node.op || map.reach != TimeMap::kFrame) {
      Demand(i, 1, 0);
    }
    for (const int input : node.inputs) Demand(input, tracks_[i].step, tracks_[i].phase);
    for (const Graph::Term& term : node.terms)
      Demand(term.node, tracks_[i].step, tracks_[i].phase + term.offset);
  }
  for (int i = 0; i <= output && first_real_time != kAllReal; ++i) {
    const Graph::Node& node = graph_.nodes[i];
    int& start = tracks_[i].start;
    if (!node.op && node.name == "input") start = first_real_time;
    for (const int input : node.inputs)
      start = std::max(start, tracks_[input].start / TimeMapOf(node).time.stride);
    for (const Graph::Term& term : node.terms)
      start = std::max(start, tracks_[term.node].start - term.offset);
  }
}

void GraphStream::Demand(int node, int step, int time) {
  Track& track = tracks_[node];
  track.step = track.step == 0 ? step : std::gcd(std::gcd(track.step, step), time - track.phase);
  track.phase = (time % track.step + track.step) % track.step;
}

// Makes room up to the time `end`, and returns the new rows.
MatrixView GraphStream::Extend(int node, int end) {
  Track& track = tracks_[node];
  const int have = track.Before(track.known), wanted = track.Before(end);
  if (wanted - track.first > track.rows.view().rows()) {
    const int live = std::min(track.Before(track.needed), have);
    const MatrixView room = track.spare.Reshape(device_, 2 * (wanted - live), graph_.nodes[node].cols);
    if (have > live)
      device_.Add(1, track.rows.view().Rows(live - track.first, have - live), 0, room.Rows(0, have - live));
    std::swap(track.rows, track.spare);
    track.first = live;
  }
  track.known = end;
  return track.rows.view().Rows(have - track.first, wanted - have);
}

// The time up to which the node's frames can be computed now.
int GraphStream::Knowable(const Graph::Node& node, bool ends) const {
  int known = INT32_MAX;
  for (const int input : node.inputs) known = std::min(known, tracks_[input].known);
  for (const Graph::Term& term : node.terms)
    known = std::min(known, tracks_[term.node].known - (ends ? 0 : std::max(term.offset, 0)));
  const TimeMap map = TimeMapOf(node);
  if (ends) return map.time.Outputs(known);
  if (map.chunk > 0) return known / map.chunk * map.chunk;
  const int room = known - 1 + map.time.Padding(1) - map.time.span();
  return room < 0 || known <= 0 ? 0 : room / map.time.stride + 1;
}

int GraphStream::GivenFrames(int node, int begin) const {
  const Track& track = tracks_[node];
  return std::min(std::max(-TimeMapOf(graph_.nodes[node]).delay, 0) / track.step,
                  track.Before(begin) - track.Before(begin < track.start ? 0 : track.start));
}

GraphStream::Span GraphStream::SpanOf(int node, int begin, int end) const {
  const Track& track = tracks_[node];
  const TimeMap map = TimeMapOf(graph_.nodes[node]);
  if (map.reach == TimeMap::kFrame || map.delay < 0) {
    const int first = track.Before(begin) - GivenFrames(node, begin), time = track.phase + first * track.step;
    return {time, end, time, track.Before(end) - first};
  }
  if (map.chunk > 0)
    return {map.past < 0 ? 0 : std::max(begin / map.chunk - map.past, 0) * map.chunk, end, begin,
            end - begin};
  // The op pads whatever it is given, which spoils some outputs at each edge.
  const int stride = map.time.stride, first = std::max(begin * stride - map.time.Padding(1), 0) / stride;
  const int inputs_end = tracks_[graph_.nodes[node].inputs[0]].known;
  return {first * stride, inputs_end, first, map.time.Outputs(inputs_end - first * stride)};
}

// Frames beyond the ends of the source get no link, and so read as zero.
void GraphStream::LinkTerm(const Graph::Term& term, int reader, int begin, int end, Pass& pass,
                           std::vector<Link>& links) const {
  const Track &own = tracks_[reader], &source = tracks_[term.node];
  const int first = own.Before(std::max(begin, -term.offset));
  const int count = own.Before(std::min(end, source.known - term.offset)) - first,
            row = first - own.Before(begin);
  if (count <= 0) return;
  links.push_back({term.node, 0, term.first_col, row, term.col, count, term.cols, term.scale});
  const MatrixView rows = source.At(own.phase + first * own.step + term.offset, count, own.step);
  pass.blocks.push_back({rows.Cols(term.first_col, term.cols), row, term.col});
}

void GraphStream::Compute(int index, int end) {
  static const Random kUnused(0, "dropout");
  const Graph::Node& node = graph_.nodes[index];
  const TimeMap map = TimeMapOf(node);
  Track& track = tracks_[index];
  const int begin = track.known, step = track.step;
  const MatrixView fresh = Extend(index, end);
  if (fresh.empty()) return;
  const Span span = SpanOf(index, begin, end);
  const Shape shape = OneSequence(span.output_begin, span.output_frames, step, node.cols);
  const MatrixView y = map.reach == TimeMap::kWindow ? window_.Reshape(device_, span.output_frames, node.cols)
                                                     : track.At(span.output_begin, span.output_frames, step);
  Pass pass{.device = device_,
            .mode = Mode::kInference,
            .goes_back = false,
            .random = kUnused,
            .shape = shape,
            .y = y,
            .dy = {},
            .given_frames = GivenFrames(index, begin)};

  std::vector<Link> links;
  std::deque<Shape> shapes;
  Op::Site site{{}, shape, {}, false};
  gathered_.resize(std::max(gathered_.size(), node.inputs.size()));
  for (const int input : node.op->is_constant() ? std::span<const int>() : node.inputs) {
    const int cols = graph_.nodes[input].cols;
    if (node.op->reads_terms()) {
      LinkTerm({input, 0, cols}, index, begin, end, pass, links);
      continue;
    }
    // Only attention's keys and values reach back.
    const int from = map.chunk > 0 && shapes.empty() ? begin : span.input_begin;
    MatrixView x = tracks_[input].At(from, (span.input_end - from + step - 1) / step, step);
    if (x.stride() != cols) {
      const MatrixView packed = gathered_[shapes.size()].Reshape(device_, x.rows(), cols);
      device_.Add(1, std::exchange(x, packed), 0, packed);
    }
    site.inputs.push_back(&shapes.emplace_back(OneSequence(from, x.rows(), step, cols)));
    pass.inputs.push_back({&shapes.back(), x, {}, {}});
  }
  for (const Graph::Term& term : node.terms) LinkTerm(term, index, begin, end, pass, links);
  if (!pass.inputs.empty()) pass.x = pass.inputs[0].data;
  pass.links = site.links = links;

  const Needs needs = node.op->NeedsAt(site);
  if (needs.ones > ones_.view().rows()) device_.Fill(1, ones_.Reshape(device_, needs.ones, 1));
  pass.ones = ones_.view();
  pass.kept = kept_.Reshape(device_, needs.kept_rows, needs.kept_cols);
  pass.temporary = temporary_.Reshape(device_, 1, static_cast<int>(needs.temporary)).data();
  for (const int number : node.parameters) pass.AddParameter(number, engine_.Parameters(number));
  const auto last_rows = [](MatrixView all, int count) { return all.Rows(all.rows() - count, count); };
  if (const int given = pass.given_frames; given > 0)
    device_.Add(1, last_rows(track.last_kept.view(), given), 0, pass.kept.Rows(0, given));
  node.op->Forward(pass);
  if (const int count = std::min(-map.delay / step, needs.kept_rows); count > 0)
    device_.Add(1, last_rows(pass.kept, count), 0, track.last_kept.Reshape(device_, count, needs.kept_cols));
  if (map.reach == TimeMap::kWindow)
    device_.Add(1, y.Rows(begin - span.output_begin, fresh.rows()), 0, fresh);
}

void GraphStream::NoteNeeds() {
  for (Track& track : tracks_) track.needed = track.known - 1;
  const auto need = [&](int node, int time) { tracks_[node].needed = std::min(tracks_[node].needed, time); };
  for (int i = 0; i < std::ssize(tracks_); ++i) {
    const int known = tracks_[i].known;
    for (const int input : graph_.nodes[i].inputs) need(input, SpanOf(i, known, known).input_begin);
    if (GivenFrames(i, known) > 0) need(i, SpanOf(i, known, known).output_begin);
    for (const Graph::Term& term : graph_.nodes[i].terms) need(term.node, known + term.offset);
  }
}

void GraphStream::Load(int node, ConstMatrixView frames) {
  if (frames.empty()) return;
  if (const Graph::Node& input = graph_.nodes[node]; frames.cols() != input.cols)
    Fail("'{}' has dimension {}, but the network takes {}", input.name, frames.cols(), input.cols);
  device_.Upload(frames, Extend(node, tracks_[node].known + frames.rows()));
}

Matrix GraphStream::Feed(ConstMatrixView input, bool ends, ConstMatrixView ivectors) {
  constexpr int kLongestSlice = 96;
  const Track& output = tracks_[graph_.outputs[0].node];
  RowQueue result;
  for (int done = 0; done < input.rows() || (ends && done == 0); done += kLongestSlice) {
    const int frames = std::min(kLongestSlice, input.rows() - done);
    for (int i = 0; i < std::ssize(tracks_); ++i) {
      const Graph::Node& node = graph_.nodes[i];
      if (!node.op) {
        Load(i, (node.name == "input" ? input : ivectors).Rows(done, frames));
      } else if (const int end = Knowable(node, ends && done + frames == input.rows());
                 end > tracks_[i].known) {
        const int start = tracks_[i].start;
        if (TimeMapOf(node).delay < 0 && tracks_[i].known < start && start < end) Compute(i, start);
        Compute(i, end);
      }
    }
    NoteNeeds();
    Matrix host((output.known - output_time_ + output_step_ - 1) / output_step_, graph_.nodes.back().cols);
    if (host.empty()) continue;
    device_.Download(output.At(output_time_, host.rows(), output_step_), host);
    device_.Synchronize();
    output_time_ += host.rows() * output_step_;
    result.Append(host);
  }
  return Matrix(result.All());
}

}  // namespace jebena
