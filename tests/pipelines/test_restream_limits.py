"""cudafilters-restream holds up when its files, its clients or its log reach a limit."""

import fcntl
import os
import socket
import subprocess
from contextlib import ExitStack
from urllib.parse import urlsplit

from restreaming import PLAYING, SMALL, streams
from rtsp import RESTREAM, TIMEOUT, Camera, Restreamer, Viewer, reserved_port, wait_until


def test_idle_connections_neither_end_the_program_nor_keep_a_client_out():
    with (
        Camera(*SMALL) as camera,
        Restreamer(
            f"door={camera.url}", "--user=nvr", "--password=pw", under=["prlimit", "--nofile=256"]
        ) as restreamer,
        ExitStack() as idle,
    ):
        restreamer.wait_for(PLAYING)
        url = restreamer.url("door")
        for _ in range(150):
            idle.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port)))
        with Viewer(url.replace("//", "//nvr:pw@")) as viewer:
            viewer.next(3)


def test_many_clients_at_once_get_exactly_the_places_that_there_are():
    with (
        Camera(*SMALL[:3], "--fps", 1) as camera,
        Restreamer(f"door={camera.url}", "--max-clients=20") as restreamer,
        ExitStack() as stack,
    ):
        url = restreamer.url("door")
        address = ("127.0.0.1", urlsplit(url).port)
        clients = [stack.enter_context(socket.create_connection(address)) for _ in range(24)]
        for client in clients:
            client.sendall(f"DESCRIBE {url} RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode())
        statuses = [client.recv(4096)[9:12] for client in clients]
        assert sorted(statuses) == [b"200"] * 20 + [b"503"] * 4


def test_a_client_past_max_clients_is_refused_until_another_leaves():
    with (
        Camera(*SMALL) as camera,
        Restreamer(f"door={camera.url}", "--max-clients=1") as restreamer,
    ):
        url = restreamer.url("door")
        with Viewer(url) as first:
            first.next()
            with Viewer(url) as second:
                second.wait_for("503")
            first.next()
        wait_until(lambda: streams(url))


def test_it_serves_and_stops_while_nobody_reads_its_log():
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    with Camera(*SMALL) as camera, reserved_port() as port:
        process = subprocess.Popen(
            [RESTREAM, f"--port={port}", f"door={camera.url}"], stdout=writer
        )
        try:
            wait_until(lambda: streams(f"rtsp://127.0.0.1:{port}/door"))
            process.terminate()
            assert process.wait(TIMEOUT) == 0
        finally:
            process.kill()
            os.close(reader)
            os.close(writer)


def test_a_stop_that_hangs_is_ended_by_a_second_signal_or_a_deadline(fake_driver):
    env = fake_driver | {"STAND_IN_FAULT": "hang"}
    with Camera(*SMALL) as camera, ExitStack() as stack:
        patient, impatient = (Restreamer(f"door={camera.url}", env=env) for _ in range(2))
        for restreamer in (patient, impatient):
            stack.callback(restreamer.kill)
            restreamer.wait_for(PLAYING)
            restreamer.process.terminate()
        impatient.wait_for("the decoder hangs")
        impatient.process.terminate()
        assert (patient.wait(), impatient.wait()) == (1, 1)
    assert "ending at once, because the stop hangs" in patient.log
    assert "ending at once, on a second signal" in impatient.log
