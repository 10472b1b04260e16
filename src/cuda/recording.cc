#include "cuda/recording.h"

#include <boost/dynamic_bitset.hpp>
#include <span>
#include <utility>

#include "cuda/status.h"

namespace jebena::gpu {
namespace {

using Nodes = std::vector<cudaGraphNode_t>;
constexpr const char* kCapturing = "making a graph";

// CUDA 13 gave both calls an argument for the kinds of the edges.
void CaptureAfter(cudaStream_t stream, Nodes nodes) {
#if CUDART_VERSION >= 13000
  Check(cudaStreamUpdateCaptureDependencies(stream, nodes.data(), nullptr, nodes.size(),
                                            cudaStreamSetCaptureDependencies),
        kCapturing);
#else
  Check(cudaStreamUpdateCaptureDependencies(stream, nodes.data(), nodes.size(),
                                            cudaStreamSetCaptureDependencies),
        kCapturing);
#endif
}

Nodes LastCaptured(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  size_t count = 0;
#if CUDART_VERSION >= 13000
  const cudaGraphEdgeData* edges = nullptr;
  Check(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &edges, &count), kCapturing);
#else
  Check(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &count), kCapturing);
#endif
  return {nodes, nodes + count};
}

}  // namespace

bool Footprint::ConflictsWith(const Footprint& other) const {
  for (const Extent& a : extents_) {
    for (const Extent& b : other.extents_) {
      if ((a.written || b.written) && a.begin < b.end && b.begin < a.end) return true;
    }
  }
  return false;
}

void Recording::Clear() {
  bytes_.clear();
  calls_.clear();
  started_ = 0;
}

void Recording::Start(cudaStream_t stream) {
  for (const Entry& call : std::span(calls_).subspan(std::exchange(started_, calls_.size())))
    call.kind->start(&bytes_[call.place], stream);
}

std::vector<std::vector<int>> Recording::Predecessors() const {
  const auto count = static_cast<int>(calls_.size());
  std::vector<Footprint> footprints(count);
  std::vector<std::vector<int>> predecessors(count);
  std::vector awaited(count, boost::dynamic_bitset<>(count));
  for (int i = 0; i < count; ++i) {
    calls_[i].kind->touch(&bytes_[calls_[i].place], footprints[i]);
    for (int earlier = i - 1; earlier >= 0; --earlier) {
      if (awaited[i][earlier]) continue;
      if (!footprints[i].ConflictsWith(footprints[earlier])) continue;
      predecessors[i].push_back(earlier);
      awaited[i] |= awaited[earlier];
      awaited[i].set(earlier);
    }
  }
  return predecessors;
}

// cuBLAS can enter a graph only by capture, and may leave several nodes.
GraphHandle Recording::MakeGraph(cudaStream_t stream) const {
  const std::vector<std::vector<int>> predecessors = Predecessors();
  std::vector<Nodes> ends;
  Check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), kCapturing);
  for (const Entry& call : calls_) {
    Nodes awaited;
    for (const int earlier : predecessors[ends.size()])
      awaited.insert(awaited.end(), ends[earlier].begin(), ends[earlier].end());
    CaptureAfter(stream, std::move(awaited));
    call.kind->start(&bytes_[call.place], stream);
    ends.push_back(LastCaptured(stream));
  }
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  Check(cudaStreamEndCapture(stream, &graph), kCapturing);
  const cudaError_t status = cudaGraphInstantiate(&runnable, graph, 0);
  cudaGraphDestroy(graph);
  Check(status, kCapturing);
  return {runnable, cudaGraphExecDestroy};
}

}  // namespace jebena::gpu
