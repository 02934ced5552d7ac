"""Rebuild the shipped page model from a data folder."""

from recipes.kept import arguments_of
from recipes.pages.stages import Stages
from sitekind.pages.classifier import SHIPPED_MODEL

arguments = arguments_of("pages", __doc__, SHIPPED_MODEL)
Stages(arguments.data, arguments.work).student().save(arguments.output)
