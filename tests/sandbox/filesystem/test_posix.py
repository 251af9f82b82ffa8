import mmap
import os
import threading

from tests.sandbox.filesystem.mounted import kinds, on_host, snapshot, write


def test_inode_numbers_are_stable_and_distinct(mount, source):
    workspace = mount()
    before = workspace.run("stat -c %i a.txt src src/main.py b.txt")
    assert len(set(before.split())) == 4
    workspace.run("echo >> a.txt; mv src lib")
    assert workspace.run("stat -c %i a.txt lib lib/main.py b.txt") == before
    workspace.commit()
    assert workspace.run("stat -c %i a.txt lib lib/main.py b.txt") == before


def test_folders_are_removed_only_when_empty_and_move_whole(mount, source):
    workspace = mount()
    assert "not empty" in workspace.refused("rmdir src")
    workspace.run("echo edit >> src/main.py; mv src lib; cp -r lib gone; rm -r gone")
    workspace.commit()
    assert on_host(source, "cat lib/main.py lib/sub/deep.py; ls") == "main\nedit\ndeep\na.txt\nb.txt\nlib\n"


def test_a_large_folder_and_a_large_file_move_whole(mount, source):
    write(source, {"big": "x" * 3_000_000, **{f"many/{n}": str(n) for n in range(100)}})
    expected = snapshot(source / "many")
    workspace = mount()
    workspace.run("mv many moved; printf y >> big")
    workspace.commit()
    assert snapshot(source / "moved") == expected
    assert (source / "big").read_text() == "x" * 3_000_000 + "y"


def test_no_name_has_a_special_meaning(mount, source):
    workspace = mount()
    workspace.run(
        r"""for name in .wh.b.txt marks.jsonl "$(printf 'caf\351')" "$(printf 'a\nb')"; do echo > "$name"; done"""
    )
    assert kinds(workspace.commit()) == dict.fromkeys(
        [".wh.b.txt", "marks.jsonl", "caf\udce9", "a\nb"], "added"
    )
    assert (source / "b.txt").exists()


def test_modes_times_links_and_pipes(mount, source):
    workspace = mount()
    workspace.run(
        "chmod +x a.txt; chmod 700 src; touch -d @86400 b.txt src/sub; ln a.txt twin; ln -s ../a.txt src/l"
    )
    assert (
        workspace.run("stat -c '%a %h' a.txt; stat -c %Y b.txt src/sub; cat src/l")
        == "755 2\n86400\n86400\na\n"
    )
    assert workspace.run("mkfifo pipe; echo through > pipe & cat pipe; mkdir empty") == "through\n"
    assert int(workspace.run("stat -f -c %b .")) > 0
    workspace.commit()
    found = on_host(source, "stat -c '%a %F' a.txt src pipe empty; stat -c %h twin")
    assert found.splitlines() == ["755 regular file", "700 directory", "644 fifo", "755 directory", "2"]


def test_mode_bits_bind_and_locked_files_can_still_be_committed(mount, source):
    workspace = mount()
    workspace.run(
        "mkdir -p d/e; echo x > d/e/f; chmod 0 d/e/f; chmod 555 d/e d; chmod 444 a.txt; chmod 6755 b.txt"
    )
    for script in ("cat d/e/f", ": > d/new", "echo >> a.txt"):
        assert "Permission denied" in workspace.refused(script)
    assert workspace.denials() == set()
    workspace.commit()
    assert on_host(source, "stat -c %a d d/e d/e/f b.txt; chmod -R u+rwX d").split() == [
        "555",
        "555",
        "0",
        "755",
    ]


def test_an_open_file_outlives_its_name_and_a_commit(mount, source):
    workspace = mount()
    with (
        open(f"{workspace.host_path}/a.txt", "r+b", 0) as kept,
        open(f"{workspace.host_path}/b.txt", "r+b", 0) as gone,
    ):
        workspace.run("mv a.txt moved; rm b.txt")
        gone.write(b"B")
        kept.write(b"1")
        workspace.commit()
        kept.write(b"2")
        assert (os.fstat(kept.fileno()).st_size, os.pread(gone.fileno(), 9, 0)) == (2, b"B\n")
    assert (source / "moved").read_text() == "1\n"
    assert kinds(workspace.commit()) == {"moved": "modified"}
    assert (source / "moved").read_text() == "12"


def test_a_shared_mapping_is_written_back(mount, source):
    workspace = mount()
    with open(f"{workspace.host_path}/a.txt", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[0:1] = b"M"
    workspace.commit()
    assert (source / "a.txt").read_text() == "M\n"


def test_writes_during_commits_are_not_lost(mount, source):
    workspace = mount()
    script = "for i in $(seq 400); do echo $i >> log; echo $i > f$((i % 7)); done"
    writer = threading.Thread(target=workspace.run, args=[script])
    writer.start()
    while writer.is_alive():
        workspace.commit()
    workspace.commit()
    assert (source / "log").read_text().split() == [str(n) for n in range(1, 401)]


def test_nesting_has_a_limit(mount):
    workspace = mount()
    assert "too long" in workspace.refused("mkdir -p " + "d/" * 300)
    assert len(workspace.discard()) == 1


def test_a_folder_s_time_moves_when_its_names_change(mount, source):
    on_host(source, "touch -d @86400 . src src/sub")
    workspace = mount()
    workspace.run("rm a.txt src/sub/deep.py; touch -d @86400 src; chmod 700 .")
    write(source, {"src/from-host": ""})
    assert "86400" not in workspace.run("stat -c %Y . src src/sub").split()


def test_many_open_files_take_few_of_the_daemon_s_descriptors(mount, source):
    workspace = mount()
    files = [os.open(f"{workspace.host_path}/{n}", os.O_RDWR | os.O_CREAT) for n in range(600)]
    try:
        assert len(os.listdir(f"/proc/{workspace.daemon_pid}/fd")) < 300
        for fd in files:
            os.write(fd, b"x")
    finally:
        for fd in files:
            os.close(fd)
    assert workspace.run("cat [0-9]*") == "x" * 600


def test_a_listing_that_changes_while_it_is_read_is_not_cached(mount, source):
    write(source, {f"many/{n:04}": "" for n in range(2000)})
    workspace = mount()
    folder = f"{workspace.host_path}/many"
    with os.scandir(folder) as slow_reader:
        next(slow_reader)
        workspace.run("rm many/1999; : > many/0000a")
        write(source, {"many/from-host": ""})
        workspace.refresh()
        os.scandir(folder).close()
        assert "1999" not in [entry.name for entry in slow_reader]
    for _ in range(2):
        assert set(os.listdir(folder)) == {f"{n:04}" for n in range(1999)} | {"0000a", "from-host"}
