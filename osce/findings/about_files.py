"""What reading the files turned up. Any of it may name someone, so it is withheld whole under pseudonyms.

Lists of ratings or of rows arrive as text that is already cut short, since a file may have thousands of them.
"""

from osce.exam.problems import Place
from osce.exam.words import counted, listed
from osce.findings.finding import Words, entry

assumption = entry("assumption", "info")
"""Someone must confirm an assumption before the exam is signed."""
grave_assumption = entry("assumption", "warning")
note, warning = entry("input", "info"), entry("input", "warning")


@assumption
def encoding_assumed(file: str, encoding: str, sample: str) -> str:
    taken = f"{file} is not Unicode. Its encoding was taken to be {encoding}, in which it has “{sample}”."
    return f"{taken} If that is misspelt, choose another encoding."


@assumption
def layout_carried_over(new_and_old: list[tuple[str, str]]) -> str:
    pairs = listed(f"{new} as {old} was" for new, old in new_and_old)
    return f"The settings name other files, so these were read alike: {pairs}."


@entry("assumption", "info", code="layout_carried_over")
def maxima_carried_over(old: str, new: str) -> str:
    return f"The maxima and weights for {old} were used for {new}."


@assumption
def item_facets_assumed(facets: list[str]) -> str:
    return f"The facets {listed(facets)} were together taken to name the item. If one is the station, say so."


@assumption
def scale_top_assumed(where: str, top: int, highest: float) -> str:
    return f"The marks on the scale in {where} were taken to be out of {top}, though none is above {highest:g}."


@assumption
def answers_carried_over(file: str) -> str:
    return f"{file} has the answers that were given when its marks were first read, and they were used again."


@warning
def observations_left_out(count: int, where: str, why: str) -> str:
    return f"Left out as in Facets, since {why}: {counted(count, 'observation')} in {where}."


@note
def observations_recoded(where: str) -> str:
    return f"Observations were recoded, as the scale in {where} says."


@assumption
def stations_assumed(stations: list[str]) -> str:
    return f"Each sheet or file with no station column was taken as a station: {listed(stations, 40)}."


@assumption
def titles_assumed(sheet: str, role: str, titles: list[str]) -> str:
    return f"In {sheet}, these titles were taken as {role}s: {listed(titles, 40)}."


@assumption
def blocks_assumed(sheet: str, role: str, headings: list[str]) -> str:
    return f"In {sheet}, these were taken as {role}s: {listed(headings, 40)}."


@assumption
def item_columns_assumed(headings: list[str]) -> str:
    return f"These columns were taken as items: {', '.join(headings[:40])}."


@assumption
def grades_assumed(order: str, borderline: str) -> str:
    return f"The global grades were taken to run {order}, worst to best. The borderline grade is {borderline}."


@assumption
def maximum_assumed(stations: list[str], maximum: float) -> str:
    taken = f"each item was taken to be out of {maximum:g}, the highest mark given there"
    return f"No maximum was stated at {listed(stations)}, so {taken}."


@assumption
def weights_used(weights: list[tuple[str, float]]) -> str:
    shown = listed((f"{item} × {weight:g}" for item, weight in weights), 30)
    return f"Marks and their maxima were multiplied by weights: {shown}."


@assumption
def weights_unused(items: list[str]) -> str:
    return f"The settings weight items that are not in the files: {listed(items)}."


@assumption
def station_weight_unused(sheet: str, weight: str) -> str:
    found = f"{sheet} gives its station a weight of {weight}, which was not applied."
    return f"{found} The stations count as the pass rule says."


@assumption
def station_in_parts(station: str, others: list[str], graded: bool) -> str:
    found = f"At {station}, {listed(others, 4)} marked other items than the raters did."
    return f"{found} The marks add up to one score.{' Their own global grades set no cut.' if graded else ''}"


@assumption
def linking_only(ratings: int, of: int, videos: list[str]) -> str:
    also = f" Not counted among the candidates: {listed(videos)}." if videos else ""
    marked = f"The linking column marks {counted(ratings, 'rating')} of {of:,} as only for comparing raters"
    return f"{marked}, and not for anyone's result.{also}"


@assumption
def variants_pooled(heading: str) -> str:
    taken = f"The versions of a station that {heading} names were taken as one station, with one cut."
    return f"{taken} That is fair only if they are equally hard."


@assumption
def variants_assumed(heading: str) -> str:
    return f"{heading} was taken to name the variants of a station, each of which has its own cut."


@assumption
def second_stage_assumed(stations: list[str], candidates: int) -> str:
    taken = f"These were taken as the second stage, which only those who are recalled take: {listed(stations, 40)}."
    return f"{taken} It has marks for {counted(candidates, 'candidate')}."


@assumption
def forms_assumed(forms: list[tuple[int, list[str]]]) -> str:
    """Each is a number of candidates, with the stations that not everyone was due at."""
    groups = "; ".join(f"{counted(size, 'candidate')} at {listed(stations, 20)}" for size, stations in forms[:12])
    taken = f"Nobody took every station, so groups were taken to be due at different ones: {groups}"
    rest = "Each candidate is judged on their own group's stations. If marks are missing, upload them."
    return f"{taken}{'; and more' * (len(forms) > 12)}. {rest}"


@assumption
def absent_zeros(whose: str) -> str:
    return f"As the settings say, zeros with no grade are absences: {whose}."


@assumption
def blanks_are_zeros(stations: list[str]) -> str:
    return f"As the settings say, a blank item is a zero at {listed(stations)}."


@assumption
def repeats_set_aside(heading: str, kept: str, whose: str) -> str:
    return f"Where a candidate has several ratings, only those with {heading} “{kept}” count: {whose}."


@assumption
def ratings_replaced(sheet: str, ratings: int) -> str:
    return f"{sheet} replaces {counted(ratings, 'rating')} that other sheets also have."


@note
def sheet_set_aside(sheet: str, why: str) -> Words:
    return Words(f"{sheet} {why}, and was set aside.", sheet)


@note
def columns_set_aside(headings: list[str]) -> str:
    return f"These columns were not used: {listed(headings, 20)}."


@note
def rows_set_aside(sheet: str, rows: str) -> str:
    return f"In {sheet}, these are not marks: {rows}."


@note
def figures_set_aside(sheet: str) -> str:
    return f"In {sheet}, the figures beside the table were not used."


@note
def labels_set_aside(items: list[str]) -> str:
    return f"These items have a label but no marks: {listed(items)}."


@note
def maxima_row(sheet: str, row: int) -> str:
    return f"In {sheet}, row {row} gives the maxima."


@note
def weights_row(sheet: str, row: int) -> str:
    return f"In {sheet}, row {row} gives the weights."


@entry("input", "info", code="absent_zeros")
def zeros_marked_absent(whose: str) -> str:
    return f"The files say absent beside these zeros, so they are not marks: {whose}."


@note
def patients_marks(items: list[str]) -> str:
    return f"A simulated patient is taken to have marked {listed(items)}. It counts, but no rater is judged on it."


@note
def made_up(whose: str) -> str:
    return f"These marks count, though an absence was also recorded: {whose}."


@note
def missing_code(code: float, whose: str) -> str:
    return f"As the settings say, {code:g} stands for no mark: {whose}."


@note
def renamed(role: str, name: str, to: str) -> Words:
    return Words(f"The {role} “{name}” was taken to be “{to}”.", to)


@note
def corrected(place: str, cell: Place, candidate: str | None, what: str, reason: str) -> Words:
    return Words(f"{place}: {what}. Reason: {reason}", candidate or cell.file, cell=cell)


@warning
def repeated_rows(rows: int, sheet: str, first: int) -> str:
    return f"{counted(rows, 'row')} repeated earlier marks exactly and counted once (first: {sheet}, row {first})."


@warning
def possible_slip(role: str, name: str, like: str) -> Words:
    return Words(f"The {role} “{name}” may be a slip for “{like}”. They are counted as two.", name)


@warning
def maximum_overridden(station: str, item: str, stated: float, used: float) -> Words:
    return Words(f"The files give {item} a maximum of {stated:g}, but the settings' {used:g} was used.", station)


@grave_assumption
def flags_set_aside(places: list[str]) -> str:
    return f"The flags at {listed(places, 30)} will not reach the board, as their rows were left out or replaced."


@grave_assumption
def flags_unread(sheet: str, heading: str) -> str:
    found = f"The column “{heading}” of {sheet} sounds like flags, but that sheet is not read for them."
    return f"{found} To bring them to the board, put them on a sheet with only the candidate, the station and the flag."


@grave_assumption
def remarks_unread(heading: str, places: list[str]) -> str:
    found = f"Only a few rows have anything under “{heading}”, and it was not used: {listed(places, 6)}."
    return f"{found} If these are concerns for the board, give that column the role of flags on the Marks page."


@warning
def comments_set_aside(places: list[str]) -> str:
    return f"The comments at {listed(places, 30)} are beside no known candidate and station, and were not used."


@grave_assumption
def outside_their_form(whose: str) -> str:
    found = f"These marks are at a station that the candidate's group was not due at: {whose}."
    return f"{found} They do not count in that candidate's result. If a number was mistyped, correct it."


@warning
def variants_in_names(stations: list[str]) -> str:
    found = f"{listed(stations)} look like variants, but are counted as stations that everyone was due at."
    return f"{found} Give them one name, and put the letter in a column headed Variant."


@warning
def domains_unused(items: list[str]) -> str:
    return f"The settings give a domain to items that are not in the files: {listed(items)}."


@warning
def corrections_overridden(places: list[str], sheet: str) -> str:
    return f"The corrections at {listed(places)} have no effect, as {sheet} replaces those ratings."


@warning
def corrections_lapsed(places: list[str]) -> str:
    return f"The corrections at {listed(places)} no longer apply, as the file was replaced."


@warning
def settings_refused() -> str:
    return "None of the settings that were sent is used, nor any correction among them. The earlier ones stand."
