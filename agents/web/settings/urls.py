from django.urls import path

from agents.web.settings import general, notifications, programs, prompts

urlpatterns = [
    path("settings", general.general, name="settings"),
    path("settings/notifications", notifications.notifications, name="notifications"),
    path("settings/programs", programs.programs, name="programs"),
    path("settings/programs/live", programs.live, name="programs_live"),
    path("settings/prompts", prompts.list_prompts, name="prompts"),
    path("settings/prompts/new", prompts.add_prompt, name="add_prompt"),
    path("settings/prompts/<uuid:pk>", prompts.edit_prompt, name="edit_prompt"),
    path("settings/prompts/<uuid:pk>/delete", prompts.delete_prompt, name="delete_prompt"),
]
