// Every kernel that is launched. The file that includes this defines EntryOf.
#include "cuda/kernels/attention.h"
#include "cuda/kernels/blended_rows.h"
#include "cuda/kernels/cells.h"
#include "cuda/kernels/columns.h"
#include "cuda/kernels/denominator.h"
#include "cuda/kernels/elements.h"
#include "cuda/kernels/formulas.h"
#include "cuda/kernels/gather.h"
#include "cuda/kernels/paths.h"
#include "cuda/kernels/peephole.h"
#include "cuda/kernels/products.h"
#include "cuda/kernels/recurrence.h"
#include "cuda/kernels/rows.h"
#include "cuda/kernels/scan.h"

namespace jebena::gpu {

template const void* EntryOf<EachElement<FillWith>>();
template const void* EntryOf<EachElement<AddScaled>>();
template const void* EntryOf<EachElement<ScaleByRow>>();
template const void* EntryOf<EachElement<ApplyMask>>();
template const void* EntryOf<EachElement<ApplyFormula>>();
template const void* EntryOf<EachElement<ApplyFormulaBackward>>();
template const void* EntryOf<EachElement<FilterWindow>>();
template const void* EntryOf<EachElement<DropAtRandom>>();
template const void* EntryOf<EachElement<GainAndOffset>>();
template const void* EntryOf<EachElement<CombineRows>>();
template const void* EntryOf<EachElement<PoolWindow>>();
template const void* EntryOf<EachElement<PoolWindowBackward>>();
template const void* EntryOf<EachElement<DescentStep>>();
template const void* EntryOf<EachElement<MapColumns>>();
template const void* EntryOf<EachElement<MapColumnsBackward>>();
template const void* EntryOf<EachElement<WeighEdges>>();
template const void* EntryOf<EachElement<ArcPosteriors>>();
template const void* EntryOf<EachElement<AddArcWeights>>();
template const void* EntryOf<EachElement<AddLabelPosteriors>>();
template const void* EntryOf<EachElement<FrameMatrices>>();
template const void* EntryOf<EachElement<PackRecurrent>>();
template const void* EntryOf<EachElement<PeepholeCell>>();

template const void* EntryOf<EachElement<AfterProduct<LstmCells>>>();
template const void* EntryOf<EachElement<AfterProduct<LstmCellsBackward>>>();
template const void* EntryOf<EachElement<AfterProduct<MdlstmCells>>>();
template const void* EntryOf<EachElement<AfterProduct<MdlstmCellsBackward>>>();
template const void* EntryOf<FusedStep<LstmCells>>();
template const void* EntryOf<FusedStep<LstmCellsBackward>>();
template const void* EntryOf<FusedStep<MdlstmCells>>();
template const void* EntryOf<FusedStep<MdlstmCellsBackward>>();

template const void* EntryOf<EachByTeam<JoinStretches>>();
template const void* EntryOf<EachByTeam<SplitStretches>>();
template const void* EntryOf<EachByTeam<TotalPaths>>();
template const void* EntryOf<EachByTeam<CountArcs>>();

template const void* EntryOf<EachLongRow<RowLogSoftmax<kBlockThreads>>>();
template const void* EntryOf<EachLongRow<RowLogSoftmaxBackward<kBlockThreads>>>();
template const void* EntryOf<EachLongRow<RowLargest<kBlockThreads>>>();
template const void* EntryOf<EachRow<RowLogSoftmax<kWarp>>>();
template const void* EntryOf<EachRow<RowLogSoftmaxBackward<kWarp>>>();
template const void* EntryOf<EachRow<RowLargest<kWarp>>>();
template const void* EntryOf<EachRow<RowLayerNorm>>();
template const void* EntryOf<EachRow<RowLayerNormBackward>>();
template const void* EntryOf<EachRow<RowSoftmax>>();
template const void* EntryOf<EachRow<RowSoftmaxBackward>>();
template const void* EntryOf<EachRow<RowNormalize>>();
template const void* EntryOf<EachRow<RowLimit>>();
template const void* EntryOf<EachRow<WeightNorm>>();
template const void* EntryOf<EachRow<WeightNormBackward>>();
template const void* EntryOf<EachRow<RowMeans>>();
template const void* EntryOf<EachRow<ShareMeans>>();
template const void* EntryOf<EachRow<StandardizeRow>>();
template const void* EntryOf<EachRow<StandardizeRowBackward>>();
template const void* EntryOf<EachRow<FoldGainGradient>>();

template const void* EntryOf<SumElements<SquareTerm>>();
template const void* EntryOf<SumElements<ArcTerm>>();
template const void* EntryOf<SumSlabs<MomentTerms>>();
template const void* EntryOf<SumSlabs<GradientTerms>>();
template const void* EntryOf<SumSlabs<SquareTerms>>();
template const void* EntryOf<SumSlabs<LayerNormTerms>>();
template const void* EntryOf<SumSlabs<FilterTerms>>();
template const void* EntryOf<FinishColumns<KeepFilterSums>>();
template const void* EntryOf<FinishColumns<KeepSums<float>>>();
template const void* EntryOf<FinishColumns<KeepSums<double>>>();
template const void* EntryOf<FinishColumns<MakeForwardMap>>();
template const void* EntryOf<FinishColumns<MakeBackwardMap>>();

template const void* EntryOf<RoundBlocks>();
template const void* EntryOf<EachElement<FillMargin>>();
template const void* EntryOf<TileProduct<false, false>>();
template const void* EntryOf<TileProduct<false, true>>();
template const void* EntryOf<TileProduct<true, false>>();
template const void* EntryOf<EachElement<AddParts>>();
template const void* EntryOf<EachElement<PackHeads>>();
template const void* EntryOf<AttendForward>();
template const void* EntryOf<AttendBackwards<false>>();
template const void* EntryOf<AttendBackwards<true>>();

template const void* EntryOf<GatherBlocks>();
template const void* EntryOf<SubtractTarget>();
template const void* EntryOf<EachElement<StoreBlend>>();
template const void* EntryOf<EachRow<RowProducts>>();
template const void* EntryOf<EachElement<MixedRows>>();
template const void* EntryOf<DenominatorLikelihoods>();
template const void* EntryOf<EachElement<DenominatorEnds>>();
template const void* EntryOf<DenominatorFrame>();
template const void* EntryOf<EachElement<DenominatorScales>>();
template const void* EntryOf<DenominatorSums>();
template const void* EntryOf<DenominatorPosteriors>();
template const void* EntryOf<SweepTrellis>();
template const void* EntryOf<SweepAcceptors>();

}  // namespace jebena::gpu
