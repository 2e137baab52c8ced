"""A real headless Chromium or Firefox, as a reviewer's hands and eyes."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

VISIBLE = "return [...document.querySelectorAll(arguments[0])].filter((it) => it.checkVisibility())"
CHROMIUM_FLAGS = "--headless --no-first-run --disable-background-networking --disable-component-update --disable-sync"


def program(variable, *names):
    """Selenium would download what it is not given."""
    found = os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)
    assert found, f"install {names[0]}, or set {variable} to its executable"
    return found


def start(name, dark):
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = program("FIREFOX", "firefox", "firefox-esr")
        options.add_argument("-headless")
        options.set_preference("layout.css.prefers-color-scheme.content-override", int(not dark))
        options.enable_bidi = True
        service = webdriver.FirefoxService(program("GECKODRIVER", "geckodriver"))
        # Selenium picks a free port and releases it, so a driver may take it first. With 0, Firefox picks its own.
        service.service_args = ["--websocket-port", "0"]
        return webdriver.Firefox(options, service)
    options = webdriver.ChromeOptions()
    options.binary_location = program("CHROMIUM", "chromium", "google-chrome")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*CHROMIUM_FLAGS.split(), *["--no-sandbox"] * as_root, *["--force-dark-mode"] * dark]:
        options.add_argument(flag)
    options.enable_bidi = True
    return webdriver.Chrome(options, webdriver.ChromeService(program("CHROMEDRIVER", "chromedriver")))


class Page:
    def __init__(self, name, dark=True):
        """`dark` is the system's theme. `trouble` gets each error of a script, and in Chromium each blocked load."""
        self.driver, self.trouble = start(name, dark), []
        self.driver.script.add_javascript_error_handler(lambda error: self.trouble.append(error.text))
        self.driver.script.add_console_message_handler(lambda message: self.trouble.append(message.text))
        self.driver.script.pin(
            "() => addEventListener('securitypolicyviolation', (it) => console.error(it.blockedURI))"
        )

    def open(self, path, fragment="", width=1200, height=800):
        self.driver.get("about:blank")
        self.resize(width, height)
        self.driver.get(path.as_uri() + fragment)
        return self

    def resize(self, width, height=800):
        viewport = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def visible(self, selector):
        return self.driver.execute_script(VISIBLE, selector)

    def texts(self, selector):
        return self.driver.execute_script(f"{VISIBLE}.map((it) => it.innerText.trim())", selector)

    def text(self, selector):
        (only,) = self.texts(selector)
        return only

    def click(self, selector, index=0):
        element = self.visible(selector)[index]
        self.value("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def choose(self, selector, value):
        Select(self.driver.find_element(By.CSS_SELECTOR, selector)).select_by_value(value)

    def press(self, *keys):
        """Each is text to type, or the name of a key such as ENTER."""
        ActionChains(self.driver).send_keys(
            *[getattr(Keys, key) if key in vars(Keys) else key for key in keys]
        ).perform()

    @property
    def fragment(self):
        return self.value("location.hash")

    def back(self):
        before = self.fragment
        self.value("history.back()")
        WebDriverWait(self.driver, 10, 0.02).until(lambda _: self.fragment != before)

    def is_in_sight(self, selector):
        """Whether it starts below the bar and within the window."""
        top, bar, window = self.value(
            "[document.querySelector(arguments[0]).getBoundingClientRect().top,"
            " document.getElementById('filters').getBoundingClientRect().bottom, innerHeight]",
            selector,
        )
        return bool(self.visible(selector)) and bar <= top < window

    def overflowing(self):
        """With everything unfolded, each element that reaches past the window or hides some of its content."""
        return self.driver.execute_script(
            """
            for (const it of document.querySelectorAll("details")) it.open = true;
            const edge = document.documentElement.clientWidth;
            const sticksOut = (it) => it.getBoundingClientRect().right > edge + 0.5;
            const isCut = (it) => it.clientWidth && it.scrollWidth > it.clientWidth + 1 && !it.matches("input, select");
            return [...document.querySelectorAll("html, body *")]
              .filter((it) => sticksOut(it) || isCut(it)).slice(0, 5).map((it) => it.outerHTML.slice(0, 200));
            """
        )

    def close(self):
        self.driver.quit()
