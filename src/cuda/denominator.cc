#include "cuda/kernels/denominator.h"

#include "cuda/cuda_device.h"
#include "cuda/launch.h"
#include "cuda/lists.h"

namespace jebena::gpu {
namespace {

// A state without arcs gets one of probability 0, so that it is written.
int ArcsOfState(const DenominatorGraph::Adjacency& side, int state) {
  return std::max(side.first[state + 1] - side.first[state], 1);
}

// The first state of each block, and the end.
std::vector<int> CutIntoBlocks(const DenominatorGraph::Adjacency& side, int block_arcs) {
  std::vector<int> cuts = {0};
  const int states = static_cast<int>(side.first.size()) - 1;
  for (int state = 0, taken = 0; state < states; ++state) {
    taken += ArcsOfState(side, state);
    if (taken <= block_arcs) continue;
    cuts.push_back(state);
    taken = ArcsOfState(side, state);
  }
  cuts.push_back(states);
  return cuts;
}

struct SweepShape {
  explicit SweepShape(const DenominatorGraph& graph) {
    // With both directions of 64 sequences, an H100 runs this many at once. Each reads the parts of all.
    constexpr int kWantedBlocks = 128, kRun = DenominatorFrame::kRun;
    int block_arcs = Pieces(static_cast<int>(graph.outgoing.arcs.size()), kWantedBlocks);
    for (int state = 0; state < graph.num_states(); ++state)
      block_arcs =
          std::max({block_arcs, ArcsOfState(graph.incoming, state), ArcsOfState(graph.outgoing, state)});
    warp_arcs = Pieces(block_arcs, kTileRows * kRun) * kRun;
    for (const auto* side : {&graph.incoming, &graph.outgoing})
      blocks = std::max(blocks, static_cast<int>(CutIntoBlocks(*side, kTileRows * warp_arcs).size()) - 1);
  }

  int blocks = 0, warp_arcs;
};

struct SweepTables {
  SweepTables(Queue& queue, const DenominatorGraph& graph, bool backward, SweepShape shape) {
    const DenominatorGraph::Adjacency& side = backward ? graph.outgoing : graph.incoming;
    const int warps = shape.blocks * kTileRows, block_arcs = kTileRows * shape.warp_arcs;
    const std::vector<int> cuts = CutIntoBlocks(side, block_arcs);
    std::vector<SweptArc> list;
    for (size_t block = 0; block + 1 < cuts.size(); ++block) {
      list.resize(block * block_arcs);
      for (int state = cuts[block]; state < cuts[block + 1]; ++state) {
        for (int i = side.first[state]; i < side.first[state + 1]; ++i) {
          const auto [other, pdf, probability] = side.arcs[i];
          list.push_back({other, 2 * pdf, probability, graph.start[backward ? state : other]});
        }
        if (side.first[state] == side.first[state + 1]) list.emplace_back();
        list.back().pdf_and_last |= 1;
      }
    }
    list.resize(static_cast<size_t>(warps) * shape.warp_arcs);
    std::vector<int> first(warps);
    for (int i = 0; i < (warps - 1) * shape.warp_arcs; ++i)
      first[i / shape.warp_arcs + 1] += list[i].is_last();
    std::partial_sum(first.begin(), first.end(), first.begin());
    arcs = queue.Send(list);
    first_state = queue.Send(first);
  }

  Buffer<SweptArc> arcs;
  Buffer<int> first_state;
};

HostLists<PdfArc> ArcsByPdf(const DenominatorGraph& graph) {
  const DenominatorGraph::Adjacency& out = graph.outgoing;
  std::vector<int> sources;
  for (int state = 0; state < graph.num_states(); ++state) sources.resize(out.first[state + 1], state);
  return {
      graph.num_pdfs, out.arcs.size(), [&](size_t i) { return out.arcs[i].pdf; },
      [&](size_t i) {
        return PdfArc{sources[i], out.arcs[i].other_state, out.arcs[i].probability, graph.start[sources[i]]};
      }};
}

}  // namespace

struct CudaDevice::GraphCopy {
  GraphCopy(Queue& queue, const DenominatorGraph& graph)
      : host(graph),
        shape(graph),
        start(queue.Send(graph.start)),
        forward(queue, graph, false, shape),
        backward(queue, graph, true, shape),
        by_pdf(queue, ArcsByPdf(graph)) {}

  bool IsOf(const DenominatorGraph& graph) const {
    return host.num_pdfs == graph.num_pdfs && SameBytes(host.start, graph.start) &&
           SameBytes(host.outgoing.first, graph.outgoing.first) &&
           SameBytes(host.outgoing.arcs, graph.outgoing.arcs);
  }

  DenominatorGraph host;
  SweepShape shape;
  Buffer<float> start;
  SweepTables forward, backward;
  ListBuffers<PdfArc> by_pdf;
};

const CudaDevice::GraphCopy& CudaDevice::CopyOf(const DenominatorGraph& graph) {
  if (graph_ == nullptr || !graph_->IsOf(graph))
    queue_.Unrecorded([&] { graph_ = std::make_shared<GraphCopy>(queue_, graph); });
  return *graph_;
}

int64_t CudaDevice::ScratchBytes(const DenominatorGraph& graph, int sequences, int frames) const {
  constexpr int64_t kTrellisBytesPerFrame = 4096;
  const SweepShape shape(graph);
  const int64_t per_frame = 2 * (graph.num_states() + shape.blocks + 2) + graph.num_pdfs;
  return (per_frame * int64_t{sizeof(float)} + kTrellisBytesPerFrame) * (frames + 1) * sequences +
         3 * int64_t{sizeof(SweptArc)} * shape.blocks * kTileRows * shape.warp_arcs;
}

void CudaDevice::Denominator(const DenominatorGraph& graph, float leak, int sequences, ConstMatrixView scores,
                             float scale, MatrixView gradient, double* log_probability) {
  JEBENA_CHECK(scores.cols() == graph.num_pdfs && scores.rows() % sequences == 0 && !scores.empty());
  const int frames = scores.rows() / sequences;
  if (int64_t{frames + 1} * std::max(graph.num_states(), graph.num_pdfs) > INT32_MAX)
    Fail("chunks of {} frames are too long for this denominator graph", frames);
  const GraphCopy& copy = CopyOf(graph);
  Repeat([&] { SweepDenominator(copy, leak, sequences, scores, scale, gradient, log_probability); });
}

void CudaDevice::SweepDenominator(const GraphCopy& copy, float leak, int sequences, ConstMatrixView scores,
                                  float scale, MatrixView gradient, double* log_probability) {
  const DenominatorGraph& graph = copy.host;
  const int frames = scores.rows() / sequences, states = graph.num_states();
  const int blocks = copy.shape.blocks, directions = gradient.empty() ? 1 : 2,
            warps = Pieces(sequences, kWarp);
  const auto by_time = [&](int rows) { return MatrixBuffer<float>(queue_, (frames + 1) * rows, sequences); };
  const auto x = by_time(graph.num_pdfs), a = by_time(states), a_parts = by_time(blocks);
  const MatrixBuffer<float> z(queue_, frames + 1, sequences, 1, Purpose::kResult);
  const auto b = by_time(gradient.empty() ? 0 : states), b_parts = by_time(blocks), c = by_time(1);
  const DenominatorSweep forward{*copy.forward.arcs, *copy.forward.first_state, *a, *a_parts, *z};
  const DenominatorSweep backward{*copy.backward.arcs, *copy.backward.first_state, *b, *b_parts, *c};
  const DenominatorPass pass{sequences, frames, states, graph.num_pdfs,
                             blocks,    leak,   *x,     {{forward}, {backward}}};
  const dim3 squares(frames * Pieces(graph.num_pdfs, kWarp), warps);
  // The sum of a' is the same at every time.
  const double start_sum = std::accumulate(graph.start.begin(), graph.start.end(), 0.0);
  const double total = 1 + leak * start_sum;

  queue_.Launch(squares, kTile, DenominatorLikelihoods{pass, OnDevice(scores), kScoreLimit});
  ForElements(queue_, states, sequences, DenominatorEnds{pass, *copy.start, static_cast<float>(start_sum)});
  for (int step = 0; step < frames; ++step)
    queue_.Launch(dim3(blocks, warps, directions), kTile, DenominatorFrame{pass, copy.shape.warp_arcs, step});
  queue_.Launch(dim3(frames + 1, warps, directions), kTile, DenominatorSums{pass});
  if (!gradient.empty()) {
    const auto scales = by_time(1);
    ForElements(queue_, 1, sequences, DenominatorScales{1 / total, *z, *c, *scales});
    queue_.Launch(
        dim3(Pieces(graph.num_pdfs, DenominatorPosteriors::kPdfs), Pieces(gradient.rows(), kBlockThreads)),
        kTile, DenominatorPosteriors{pass, *copy.by_pdf, *scales, scale, OnDevice(gradient)});
  }
  queue_.Fetch(z.values(), [=](std::span<const float> host) {
    *log_probability = sequences * std::log(total);
    for (const double value : host) *log_probability += std::log(value);
  });
}

}  // namespace jebena::gpu
