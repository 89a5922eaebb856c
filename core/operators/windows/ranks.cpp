#include "core/operators/windows/ranks.hpp"

namespace frun {

int64_t RankCounter::first(int64_t position, const std::byte* row) const {
  if (position == 0) return 1;
  return 1 + (ranking_ == WindowKind::Rank ? rows_.peers(row).begin
                                           : rows_.peer_groups_before(position));
}

int64_t rows_up_to_rank(WindowKind ranking, const OrderedRows& rows, int64_t rank) {
  if (ranking == WindowKind::RowNumber || rank == 0 || rank >= rows.size()) {
    return std::min(rank, rows.size());
  }
  return ranking == WindowKind::Rank ? rows.peers(rows.row_at(rank - 1)).end
                                     : rows.rows_in_peer_groups(rank);
}

PositionRange steady_ranks(WindowKind ranking, const GroupChange& change, const Stretch& stretch) {
  const auto [begin, end] = stretch.positions;
  if (stretch.previous_edit == nullptr) return stretch.positions;
  if (ranking == WindowKind::RowNumber) return {begin, stretch.shift == 0 ? end : begin};
  if (ranking == WindowKind::DenseRank) {
    const bool same = change.before.peer_groups_before(begin) ==
                      change.after.peer_groups_before(begin + stretch.shift);
    return {begin, same ? end : begin};
  }
  // The first row's peers take their rank from a row that may lie before the stretch.
  const std::byte* first = change.before.row_at(begin);
  const PositionRange peers = change.before.peers(first);
  const int64_t others = std::min(peers.end, end);
  return {peers.begin == change.after.peers(first).begin ? begin : others,
          stretch.shift == 0 ? end : others};
}

}  // namespace frun
