"""Ten times the groups, ten times the rows, 100,000 stored uploads, a million rows."""

from benchmarks import rig, traffic
from benchmarks.rig import report, timed, wrk


def groups(database):
    traffic.compare_uploads(database, "Upload, 3,000 groups", groups=3000)
    traffic.reads(database, groups=3000)
    _publish(database, "3,000 groups", rig.draw_labels(), 3000)


def rows(database):
    traffic.compare_uploads(database, "Upload, 100,000 rows", rows=100_000)
    _publish(database, "1,000,000 rows", rig.draw_labels(1_000_000), rig.GROUPS)


def stored(database):
    y = rig.draw_labels(1000)  # 100,000 files of the usual length would take 8 GB.
    with rig.serving(database()) as site:
        slug, keys = traffic.populated(site, y, feedback="live")
        api = f"{site.url}/api/challenges/{slug}"
        script = traffic.bodies(site, y, keys)
        for least in (0, 100_000):
            while site.log.count(" 201 ") < least:
                wrk(f"{api}/submissions", script=script, seconds=10)
            before = f"{site.log.count(' 201 '):,} stored"
            report(
                f"Upload, 1,000 rows, {before}",
                f"{wrk(f'{api}/submissions', script=script):,.0f}/s",
            )

            def fresh_board():
                site.act(slug, "groups/show", group="group 0")  # This empties the board's cache.
                site.get(slug, "leaderboard")

            fastest = min(rig.seconds(fresh_board) for _ in range(5))
            report(f"Live board built afresh, {before}", f"{fastest * 1000:.0f} ms")


def _publish(database, what, y, groups):
    with rig.serving(database()) as site:
        slug, _ = traffic.populated(site, y, groups)
        timed(f"Publish, {what}", lambda: site.act(slug, "publications"), runs=1)
        report(f"Peak memory, {what}", rig.memory(site, "VmHWM"))
