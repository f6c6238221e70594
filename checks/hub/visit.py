"""A user's visit: log in to the hub, start a server, and run notebook cells in a kernel there."""

import json
import sys
import time
import uuid
from pathlib import Path

import requests
import websocket

HUB, USER = "127.0.0.1:8000", "ada"


def log_in(browser, user, password):
    browser.get(f"http://{HUB}/hub/login")
    form = {"username": user, "password": password, "_xsrf": browser.cookies["_xsrf"]}
    return browser.post(f"http://{HUB}/hub/login", data=form).status_code


def run_cell(kernel, code):
    header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
    request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
    kernel.send(json.dumps(request | {"content": {"code": code, "silent": False}}))
    while True:
        message = json.loads(kernel.recv())
        content = message["content"]
        if message["parent_header"].get("msg_id") != header["msg_id"]:
            continue
        if message["msg_type"] == "error":
            sys.exit(f"{content['ename']}: {content['evalue']}")
        if shown := content.get("text") or content.get("data"):
            print(shown)
        if content.get("execution_state") == "idle":
            return


def visit(password, cells):
    print("wrong password:", log_in(requests.Session(), USER, "a guess"))
    print("unlisted user:", log_in(requests.Session(), "eve", password))
    browser, server = requests.Session(), f"{HUB}/user/{USER}"
    log_in(browser, USER, password)
    browser.get(f"http://{HUB}/hub/spawn")
    while browser.get(f"http://{server}/api", allow_redirects=False).status_code != 200:
        time.sleep(0.5)
    browser.get(f"http://{HUB}/hub/token")
    form = {"X-XSRFToken": browser.cookies.get("_xsrf", path="/hub/")}
    issued = browser.post(f"http://{HUB}/hub/api/users/{USER}/tokens", headers=form, json={})
    token = {"Authorization": f"token {issued.json()['token']}"}
    started = requests.post(f"http://{server}/api/kernels", headers=token).json()
    channels = f"ws://{server}/api/kernels/{started['id']}/channels"
    kernel = websocket.create_connection(channels, header=token)
    for cell in cells:
        run_cell(kernel, cell)


if __name__ == "__main__":
    visit(Path(sys.argv[1]).read_text().strip(), json.loads(sys.argv[2]))
