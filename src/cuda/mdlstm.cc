// The MDLSTM. A step of its recurrence is an anti-diagonal of all images in all four directions. The input's
// share of the gates, and all the gradients, are products over whole images.
#include <array>
#include <climits>

#include "cuda/cuda_device.h"
#include "cuda/kernels/cells.h"
#include "cuda/recurrence.h"

namespace jebena::gpu {
namespace {

constexpr int kDirections = DiagonalScan::kDirections;
static_assert(kDirections == Diagonal::kDirections && MdlstmPass::kGates == Diagonal::kCell);

// What the two passes share. The state is by direction, and then by place in the scan.
class DiagonalSweep {
 public:
  DiagonalSweep(Queue& queue, Device& device, const MdlstmPass& pass, ConstMatrixView x)
      : pass_(pass), x_(x), ones_(queue, x.rows(), 1) {
    JEBENA_CHECK(pass.state.rows() == kDirections * x.rows() && x.rows() == scan.rows.cols());
    JEBENA_CHECK(pass.state.cols() == MdlstmPass::StateCols(x.cols(), dim));
    device.Fill(1, ones_.view());
    std::vector<Diagonal::Neighbours> earlier;
    for (int place = 0; place < x.rows(); ++place) earlier.push_back({scan.above[place], scan.before[place]});
    earlier_ = queue.Send(earlier);
  }

  int count() const { return static_cast<int>(scan.bands[0].size()); }
  Diagonal At(int index, int visited_last) const {
    const DiagonalScan::Diagonal now = scan.bands[0][index];
    const auto last = visited_last >= 0 && visited_last < count() ? scan.bands[0][visited_last]
                                                                  : DiagonalScan::Diagonal{0, 0};
    return {dim, x_.rows(), now.first, now.count, last.first, last.count, *earlier_, OnDevice(pass_.state)};
  }
  std::vector<Diagonal::Neighbours> LaterNeighbours() const {
    std::vector<Diagonal::Neighbours> later(x_.rows(), {kNone, kNone});
    for (int place = 0; place < x_.rows(); ++place) {
      if (scan.above[place] != kNoRow) later[scan.above[place]].vertical = place;
      if (scan.before[place] != kNoRow) later[scan.before[place]].horizontal = place;
    }
    return later;
  }

  MatrixView Gates(int direction) const { return State(direction).Cols(0, gates); }
  MatrixView Outputs(int direction) const { return State(direction).Cols(Diagonal::kOutput * dim, dim); }
  // [x 1 h^ h<].
  std::array<Block, 4> Inputs(int direction) const {
    return {Block{x_, 0, 0, scan.rows.Row(direction)}, Block{ones_.view(), 0, x_.cols()},
            Block{Outputs(direction), 0, x_.cols() + 1, scan.above},
            Block{Outputs(direction), 0, x_.cols() + 1 + dim, scan.before}};
  }
  // [U V].
  ConstMatrixView Recurrent() const { return pass_.parameters.Cols(x_.cols() + 1, 2 * dim); }

 private:
  MatrixView State(int direction) const { return pass_.state.Rows(direction * x_.rows(), x_.rows()); }

  const MdlstmPass& pass_;
  ConstMatrixView x_;

 public:
  const int dim = pass_.dim(), gates = MdlstmPass::kGates * dim;
  const DiagonalScan scan{*pass_.grid, INT_MAX};

 private:
  MatrixBuffer<float> ones_;
  Buffer<Diagonal::Neighbours> earlier_;
};

}  // namespace

void CudaDevice::Mdlstm(const MdlstmPass& pass, ConstMatrixView x, MatrixView y) {
  const DiagonalSweep sweep(queue_, *this, pass, x);
  for (int direction = 0; direction < kDirections; ++direction) {
    const std::array<Block, 4> inputs = sweep.Inputs(direction);
    Gemm(1, {x.rows(), x.cols() + 1, std::span(inputs).first(2)}, kPlain,
         pass.parameters.Rows(direction * sweep.gates, sweep.gates).Cols(0, x.cols() + 1), kTransposed, 0,
         sweep.Gates(direction));
  }
  const Recurrence<MdlstmCells> recurrence(queue_, cublas_, sweep.Recurrent(), kDirections,
                                           sweep.scan.longest);
  for (int index = 0; index < sweep.count(); ++index) {
    const Diagonal d = sweep.At(index, index - 1);
    recurrence.Step(d.count, {d}, sweep.Outputs(0).Rows(d.last_first, d.last_count), x.rows());
  }
  std::array<Block, kDirections> terms;
  std::array<float, kDirections> shares;
  shares.fill(1.0F / kDirections);
  for (int direction = 0; direction < kDirections; ++direction)
    terms[direction] = {sweep.Outputs(direction), 0, 0, sweep.scan.places.Row(direction)};
  const Target mean{y};
  Combine({shares.data(), 1, kDirections}, terms, {&mean, 1});
}

void CudaDevice::MdlstmBackward(const MdlstmPass& pass, ConstMatrixView x, ConstMatrixView dy, MatrixView dx,
                                MatrixView gradient) {
  const DiagonalSweep sweep(queue_, *this, pass, x);
  const auto later = queue_.Send(sweep.LaterNeighbours());
  const auto rows = queue_.Send(sweep.scan.rows.values());
  const auto rows_by_direction =
      DeviceView<const int>::AtAddress((*rows).address(), kDirections, x.rows(), x.rows());
  const auto carries = [&] {
    return MatrixBuffer<float>(queue_, kDirections * sweep.scan.longest, 2 * sweep.dim);
  };
  MatrixBuffer<float> by_c = carries(), next_by_c = carries();
  const Recurrence<MdlstmCellsBackward> recurrence(queue_, cublas_, sweep.Recurrent(), kDirections,
                                                   sweep.scan.longest);
  for (int index = sweep.count() - 1; index >= 0; --index) {
    const Diagonal d = sweep.At(index, index + 1);
    recurrence.Step(d.count, {d, *later, rows_by_direction, OnDevice(dy), *by_c, *next_by_c},
                    sweep.Gates(0).Rows(d.last_first, d.last_count), x.rows());
    std::swap(by_c, next_by_c);
  }
  std::array<Block, kDirections> by_row;
  for (int direction = 0; direction < kDirections; ++direction) {
    const std::array<Block, 4> inputs = sweep.Inputs(direction);
    Gemm(1, sweep.Gates(direction), kTransposed, {x.rows(), gradient.cols(), inputs}, kPlain, 0,
         gradient.Rows(direction * sweep.gates, sweep.gates));
    by_row[direction] = {sweep.Gates(direction), 0, direction * sweep.gates,
                         sweep.scan.places.Row(direction)};
  }
  if (dx.empty()) return;
  Gemm(1, {x.rows(), pass.parameters.rows(), by_row}, kPlain, pass.parameters.Cols(0, x.cols()), kPlain, 0,
       dx);
}

}  // namespace jebena::gpu
