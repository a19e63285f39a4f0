"""A scripted autopilot. It shares no code with fulmar's IMC codec, and speaks big-endian."""

import math
import select
import socket
import struct
import threading
import time

VEHICLE, CONSOLE = 0x00D1, 0x4001
REFERENCE, TRANSMISSION, PLAN_CONTROL = 479, 515, 559
HOME = (63.44, 10.36)
TIMED_OUT = "FollowReference maneuver error: reference source timed out"


def crc16(data):
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return crc


def text(value):
    data = value if isinstance(value, bytes) else value.encode()
    return struct.pack(">H", len(data)) + data


def wait_for(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.05)
    return result


class Autopilot(threading.Thread):
    """Stays in one place at `depth`, in real time, and sends what DUNE's stock settings send."""

    def __init__(self):
        super().__init__(daemon=True)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.depth, self.clock_error, self.navigates = 5.0, 0, True
        self.plan, self.running, self.error, self.error_time = "", False, "", -1
        self.heard, self.outbox, self.ticks, self.closed = [], [], 0, False
        self.start()

    def send(self, message, payload=b"", source=VEHICLE):
        stamp = time.time() + self.clock_error
        head = struct.pack(
            ">HHHdHBHB", 0xFE54, message, len(payload), stamp, source, 1, VEHICLE, 255
        )
        self.outbox.append(head + payload + struct.pack(">H", crc16(head + payload)))

    def end_plan(self, error):
        self.error, self.error_time, self.running = error, time.time(), False

    def abort(self):
        self.send(550, source=CONSOLE)
        self.end_plan("got abort request from system ccu")

    def deliver(self, data):
        self.send(815, text("manta") + text("lauv") + b"\0" + text(data))

    def count(self, message):
        return sum(heard == message for heard, _ in self.heard)

    def transmissions(self):
        """The raw data of each request to a modem, which has no destination and no text."""
        return [payload[24:] for message, payload in self.heard if message == TRANSMISSION]

    def linger(self, seconds):
        end = self.ticks + 10 * seconds
        wait_for(lambda: self.ticks >= end)

    def report(self):
        state = struct.pack(">BB", 3 if self.running else 0, 0) + text("") + bytes(17)
        self.send(500, state + text(self.error) + struct.pack(">d", self.error_time))
        self.send(560, bytes([3 if self.running else 1]) + text(self.plan) + bytes(17))
        if self.navigates:
            place = map(math.radians, HOME)
            self.send(350, struct.pack(">2d18f", *place, *[0] * 16, self.depth, 100))

    def take(self, data):
        while len(data) >= 22 and len(data) >= 22 + (size := int.from_bytes(data[4:6], "little")):
            assert crc16(data[: 22 + size]) == 0
            message, destination = struct.unpack("<2xH13xH", data[:19])
            assert destination == VEHICLE
            payload, data = data[20 : 20 + size], data[22 + size :]
            if message == PLAN_CONTROL:
                self.plan, self.running = payload[6 : 6 + payload[4]].decode(), True
                self.error, self.error_time = "", -1
            self.heard.append((message, payload))
        return data

    def run(self):
        clients = {}
        while not self.closed:
            time.sleep(0.1)
            for ready in select.select([self.listener, *clients], [], [], 0)[0]:
                if ready is self.listener:
                    clients[ready.accept()[0]] = b""
            self.report()
            packets = b"".join(self.outbox.pop(0) for _ in range(len(self.outbox)))
            for client in list(clients):
                try:
                    client.sendall(packets)
                    if select.select([client], [], [], 0)[0]:
                        clients[client] = self.take(clients[client] + client.recv(65536))
                except OSError:
                    del clients[client]
                    client.close()
            self.ticks += 1
        for each in [self.listener, *clients]:
            each.close()
