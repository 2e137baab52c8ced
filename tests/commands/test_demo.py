import pstack_sync
from tests.world import Port, cli, in_this_process, tree_of


def test_the_demo_ends_with_a_caught_edit_and_ignores_the_users_mirror_and_cache(demo):
    folder, ran = demo
    assert ran.status == 0, ran.err
    assert "\n$ pstack-sync record --reason 'Our release notes are shorter.'\n" in ran.out
    assert "3 identical, 2 translated, 1 pi-only, 1 excluded, 0 unexplained" in ran.out
    assert Port(folder / "port").run("verify-sync").found == [("edited", "skills/release/SKILL.md")]
    assert not folder.with_name("cache").exists()
    assert "not empty" in cli("demo", folder).err


def test_through_the_api_it_leaves_the_same_files_and_prints_nothing(demo, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr("pstack_sync._commands.verify_guards.real_command", in_this_process)
    assert pstack_sync.Port(tmp_path).demo("sample").ok
    assert capfd.readouterr() == ("", "")
    skipped = (".pstack-sync", "objects", ".git")
    assert tree_of(tmp_path / "sample", skipped) == tree_of(demo[0], skipped)
