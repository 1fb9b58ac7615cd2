"""Ten times the groups, ten times the rows, 100,000 stored uploads, a million rows."""

from benchmarks import rig, traffic
from benchmarks.rig import report, timed, wrk


def groups(database):
    traffic.compare_uploads(database, "Upload, 3,000 groups", "POST", False, "sealed", groups=3000)
    traffic.reads(database, groups=3000)
    _publish(database, "3,000 groups", rig.draw_labels(), 3000)


def rows(database):
    traffic.compare_uploads(database, "Upload, 100,000 rows", "POST", False, "sealed", rows=100_000)
    _publish(database, "1,000,000 rows", rig.draw_labels(1_000_000), rig.GROUPS)


def stored(database):
    y = rig.draw_labels(1000)  # short files, or 100,000 of them would take 8 GB
    with rig.serving(database()) as site:
        slug, keys = traffic.populated(site, y, feedback="live")
        api, script = f"{site.url}/api/challenges/{slug}", traffic.bodies(site, y, keys)
        for least in (0, 100_000):
            while site.log.count(" 201 ") < least:
                wrk(f"{api}/submissions", script=script, seconds=10)
            before = f"{site.log.count(' 201 '):,} stored"
            report(
                f"Upload, 1,000 rows, {before}",
                f"{wrk(f'{api}/submissions', script=script):,.0f}/s",
            )

            def fresh_board():
                site.act(slug, "groups/show", group="group 0")  # makes the board be built again
                site.get(slug, "leaderboard")

            fastest = min(rig.seconds(fresh_board) for _ in range(5))
            report(f"Live board built afresh, {before}", f"{fastest * 1000:.0f} ms")


def _publish(database, what, y, groups):
    with rig.serving(database()) as site:
        slug, _ = traffic.populated(site, y, groups)
        site.http.timeout = 600
        timed(f"Publish, {what}", lambda: site.act(slug, "publications"), runs=1)
        report(f"Peak memory, {what}", rig.memory(site, "VmHWM"))
